"""Clusters that predict by themselves: those that cover a row, or the nearest, decide it."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cuboidrules.cuboids.box_tree import BoxTree
from cuboidrules.cuboids.conditions import Missing
from cuboidrules.cuboids.cuboid import (
    Cluster,
    Cuboid,
    conditions_by_column,
    cuboids_of,
    with_fewer_symbols,
    word_starts,
)
from cuboidrules.cuboids.geometry import Cuboids, mark_outside
from cuboidrules.cuboids.metric import CuboidMetric
from cuboidrules.cuboids.neighbours import build_tree
from cuboidrules.models.model import Model
from cuboidrules.models.privacy import FEW_SYMBOLS, without_unused_symbols
from cuboidrules.models.provenance import Provenance
from cuboidrules.models.voting import Verdict, blocks, vote
from cuboidrules.tables.schema import Schema
from cuboidrules.tables.targets import label_array
lazy from cuboidrules.analysis.explanation import joined_flags, novelty_flags, read_in_memory
lazy from cuboidrules.export.cluster_text import clusters_text
lazy from cuboidrules.export.json_clusters import clusters_json

MOST_ROWS_IN_RECORD = 2  # The bounds of so few rows are those rows' own values.
_MOST_IN_REPR = 50


@dataclass(frozen=True, eq=False, repr=False)
class ClusterRules(Model):
    """Clusters as unordered rules, largest first. It is the `rules_` of a nearest-cuboid model.

    A row goes by the clusters that cover it or, if none does, by a vote of the nearest. Indexing
    and iterating give each as a `Cluster`. Arrays have one entry for each cluster.

    Parameters
    ----------
    metric : CuboidMetric
        Finds the nearest clusters, and knows the columns.
    cuboids : Cuboids
    targets : ndarray
        The outputs: positions in `classes`, or values.
    n_rows : ndarray
    weights : ndarray
        What a cluster's vote counts for.
    is_record : ndarray of bool
        Whether showing the cluster would give away training rows.
    classes : tuple or None
        The labels, or None for regression.
    class_weights : ndarray or None
        In the order of `classes`.
    slopes : ndarray or None
        In regression, how an output changes across a gap of one scale in each column.
    target : str or None
        The name of the predicted column.
    shares : ndarray of shape (n_clusters, n_classes), or None
        The class probabilities that mixed clusters vote for. A pure one votes for its output.
    fitted_votes : bool
        Whether `weights` were fitted. A covered row then gets the weighted mean of all the
        clusters that cover it, and no other counts.
    provenance : Provenance
    """

    metric: CuboidMetric
    cuboids: Cuboids
    targets: np.ndarray
    n_rows: np.ndarray
    weights: np.ndarray
    is_record: np.ndarray
    classes: tuple[Any, ...] | None = None
    class_weights: np.ndarray | None = None
    slopes: np.ndarray | None = None
    target: str | None = None
    shares: np.ndarray | None = None
    fitted_votes: bool = False
    provenance: Provenance = field(default_factory=Provenance)

    _applied = "cluster"

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, index: int) -> Cluster:
        index = range(len(self))[index]
        target = self.targets[index]
        output = float(target) if self.classes is None else self.classes[target]
        cuboid = Cuboid(self.schema.fields, self.cuboids, index)
        return Cluster(output, cuboid, int(self.n_rows[index]))

    def __iter__(self) -> Iterator[Cluster]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return self.to_text(max_clusters=_MOST_IN_REPR)

    @property
    def schema(self) -> Schema:
        """The input columns."""
        return self.metric.schema_

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of all columns: every one counts in the distance."""
        return tuple(column.name for column in self.schema.fields)

    @cached_property
    def n_conditions(self) -> int:
        """The bounds, listed symbols and missing tests in `to_text(include_rows=True)`."""
        by_column = conditions_by_column(self.schema.fields, self.cuboids, within_hull=True)
        return sum(
            condition.n_conditions * int(count)
            for conditions, chosen in by_column
            for condition, count in zip(conditions, np.bincount(chosen), strict=True)
            if condition
        )

    def explain(self, X: Any) -> pd.DataFrame:
        """Say which cluster decides each row, and how far away it is.

        Parameters
        ----------
        X : table

        Returns
        -------
        DataFrame
            With X's index: `prediction`, `cluster` (as in `apply`), `cluster_rows`, `distance`,
            the columns in which the row lies `outside` that cluster, and `flags` for missing values
            and symbols that training never had.
        """
        table, parts = read_in_memory(self, X), []
        for rows in blocks(self, table):
            verdict, outside = vote(self, rows, traced=True), np.empty_like(rows.missing)
            mark_outside(self.metric.space, rows, self.cuboids, verdict.clusters, outside)
            parts.append((*verdict, outside & (verdict.distances > 0)[:, np.newaxis]))
        estimates, clusters, distances, outside = map(np.concatenate, zip(*parts, strict=True))
        columns = {
            "prediction": self._outputs(estimates),
            "cluster": clusters,
            "cluster_rows": self.n_rows[clusters],
            "distance": distances,
            "outside": joined_flags(zip(self.columns, outside.T, strict=True), table.n_rows),
            "flags": joined_flags(novelty_flags(table, knows_training=True), table.n_rows),
        }
        return pd.DataFrame(columns, index=X.index if isinstance(X, pd.DataFrame) else None)

    def to_text(self, include_rows: bool = False, max_clusters: int | None = None) -> str:
        """Write one rule for each cluster.

        Parameters
        ----------
        include_rows : bool, default=False
            Also show the clusters of one or two rows, which are records of them.
        max_clusters : int or None
            Show only so many of the largest.

        Returns
        -------
        str
        """
        return clusters_text(self, include_rows, max_clusters)

    def to_json(self, include_rows: bool = False) -> str:
        """Write the whole model as versioned JSON, which `cuboidrules.from_json` loads.

        Parameters
        ----------
        include_rows : bool, default=False
            Allow clusters of one or two rows, which are records of them.

        Returns
        -------
        str

        Raises
        ------
        ValueError
            If there is such a cluster and it is not allowed: the model needs every one.
        """
        return clusters_json(self, include_rows)

    def _predict(self, X: Any) -> np.ndarray:
        return np.concatenate([self._outputs(own.estimates) for own in self._verdicts(X)])

    def _predict_proba(self, X: Any) -> np.ndarray:
        return np.concatenate([own.estimates for own in self._verdicts(X)])

    def _apply(self, X: Any) -> np.ndarray:
        return np.concatenate([own.clusters for own in self._verdicts(X, traced=True)])

    def _verdicts(self, X: Any, traced: bool = False) -> Iterator[Verdict]:
        return (vote(self, rows, traced) for rows in blocks(self, self._read(X)))

    def _outputs(self, estimates: np.ndarray) -> np.ndarray:
        if self.classes is None:
            return estimates[:, 0]
        return label_array(self.classes).take(estimates.argmax(axis=1))

    # For the vote

    @cached_property
    def tree(self) -> BoxTree:
        """The cuboids, arranged for finding the nearest."""
        return build_tree(self.metric.space, self.cuboids)

    @property
    def estimates(self) -> np.ndarray:
        """What each mixed cluster votes for: its shares, or its value as one column."""
        return self.targets[:, np.newaxis] if self.shares is None else self.shares

    @cached_property
    def bounded(self) -> np.ndarray:
        """The pairs of cluster and column whose component leaves something out."""
        own, whole = self.cuboids, cuboids_of(self.schema.fields, [()])
        bounded = (own.lower != whole.lower) | (own.upper != whole.upper) | ~own.missing
        columns = np.repeat(np.arange(len(self.columns)), np.diff(word_starts(self.schema.fields)))
        clusters, words = np.nonzero(own.words != whole.words)
        bounded[clusters, columns[words]] = True
        return np.ascontiguousarray(np.argwhere(bounded))


def without_unnamed_symbols(model: ClusterRules) -> ClusterRules:
    """The same model, whose many-valued columns list only the symbols that it names."""
    fields = model.schema.fields
    if all(len(column.symbols) <= FEW_SYMBOLS for column in fields):
        return model
    named = (filter(None, own) for own, _ in conditions_by_column(fields, model.cuboids))
    # Every column counts in the distance, so each is treated as one that is tested.
    schema = without_unused_symbols(model.schema, [map(Missing, model.columns), *named])
    metric = copy(model.metric).restore(schema, model.metric.feature_weights_, model.metric.scales_)
    cuboids = with_fewer_symbols(model.cuboids, fields, schema.fields)
    return replace(model, metric=metric, cuboids=cuboids)
