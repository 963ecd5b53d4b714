"""The public plots. Each returns the matplotlib axes that it drew on.

What needs matplotlib is imported lazily, so that `import *` works without it.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib import pyplot

from cuboidrules.extras import needs_extra
from cuboidrules.models.printed import PrintedModel
from cuboidrules.tables.schema import Schema
from cuboidrules.views import boxes
from cuboidrules.views.summary import summarize
lazy from cuboidrules.views import charts
lazy from cuboidrules.views.plane import draw_plane


def plot_cuboids(
    model: Any,
    X: Any,
    y: Any = None,
    columns: Sequence[str | int] | None = None,
    *,
    show: str | None = None,
    ax: Any = None,
) -> Any:
    """Draw rules or merged clusters as boxes over the rows of X, in two columns of any kind.

    A rule's box bears its index. It is dashed if the rule also tests other columns, and absent
    if it tests neither of the two. At most 5,000 rows and 500 boxes are drawn.

    Parameters
    ----------
    model : RuleList, Scorecard, or a fitted list, scorecard or nearest-cuboid estimator
    X : table
    y : array-like of shape (n_rows,), optional
        The targets that colour the rows.
    columns : two names or positions, optional
        By default those that matter most to the model.
    show : {"rules", "clusters"}, optional
        "clusters" draws the estimator's `clusters_`. By default any IF rules are drawn.
    ax : Axes, optional
        By default a new figure's.

    Returns
    -------
    Axes
    """
    if show not in (None, "rules", "clusters"):
        raise ValueError(f"show must be 'rules' or 'clusters', not {show!r}.")
    has_clusters = hasattr(model, "clusters_")
    is_printed = isinstance(getattr(model, "rules_", model), PrintedModel)
    if show == "clusters" or (show is None and has_clusters and not is_printed):
        if not has_clusters:
            raise ValueError("Clusters are in `clusters_`: pass a fitted list or nearest model.")
        rules, schema = model.rules_, model.metric_.schema_
        telling = named_weights(model).nlargest(2).index
        boxes_in = partial(boxes.cluster_boxes, model.clusters_)
    else:
        rules = _printed(model)._with_levels_of(X)
        schema, telling = rules.schema, boxes.telling_columns(rules)
        boxes_in = partial(boxes.rule_boxes, rules)
    names = boxes.chosen_names(telling if columns is None else columns, schema)
    read = boxes.read_columns(X, schema, names)
    ax = _axes(ax, (6.4, 4.8))
    draw_plane(ax, boxes_in(names), read, y, rules.classes)
    return ax


def plot_rules(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    sample_weight: Any = None,
    held_out: bool | None = None,
    ax: Any = None,
) -> Any:
    """Draw each rule's coverage (scorecard: its points) beside how its rows turned out.

    That is the event's rate for two classes, precision for more, and the error for regression.
    Of a longer model, the 40 largest rules are drawn.

    Parameters
    ----------
    model : RuleList, Scorecard, or the fitted estimator of either
    X, y, sample_weight : optional
        The table that the figures come from. By default they are those that the rules carry.
    held_out : bool, optional
        Names their source, as in `RuleList.to_html`.
    ax : pair of Axes, optional

    Returns
    -------
    pair of Axes
    """
    summary = summarize(_printed(model), X, y, sample_weight, held_out)
    if ax is not None and np.size(ax) != 2:
        raise ValueError("plot_rules draws two panels. Pass a pair of axes, or none.")
    with needs_extra("plot", "Plotting"):
        height = 1.1 + 0.3 * min(len(summary.model) + 1, charts.MOST_RULES)
    ax = _axes(ax, (9.5, height), ncols=2)
    charts.draw_rules(ax, summary, wording=48)
    return ax


def plot_importances(model: Any, *, top: int = 20, ax: Any = None) -> Any:
    """Draw the columns by how much worse the model is without them.

    Parameters
    ----------
    model : RuleList, Scorecard, or a fitted estimator with `feature_importances_`
    top : int, default=20
        The most columns to draw.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    shares = named_importances(model)
    if not len(shares):
        raise ValueError("This model has no importances: it has no rules, or was typed or edited.")
    ax = _axes(ax, (6.4, 0.9 + 0.3 * min(top, len(shares))))
    charts.draw_weights(ax, shares, top, "Importance")
    return ax


def plot_feature_weights(model: Any, *, top: int = 20, ax: Any = None) -> Any:
    """Draw the columns by their weight in the cuboid metric.

    Parameters
    ----------
    model : fitted estimator or CuboidMetric
    top : int, default=20
        The most columns to draw.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    weights = named_weights(model)
    ax = _axes(ax, (6.4, 0.9 + 0.3 * min(top, len(weights))))
    charts.draw_weights(ax, weights, top, "Weight in the metric")
    return ax


def plot_size_path(path: pd.DataFrame, *, score: str = "score", ax: Any = None) -> Any:
    """Draw score against conditions, with one deviation either way.

    Parameters
    ----------
    path : DataFrame
        What `size_path` gives.
    score : {"score", "auc"}, default="score"
        The column to draw.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    ax = _axes(ax, (6.4, 4))
    charts.draw_size_path(ax, path, score)
    return ax


def named_importances(model: Any) -> pd.Series:
    """The importances of the columns that have any, by name."""
    if hasattr(model, "feature_importances_"):
        shares = named_weights(model.feature_importances_, model.metric_.schema_)
    else:
        shares = named_weights(dict(_printed(model).provenance.importances))
    return shares[shares > 0]


def named_weights(source: Any, schema: Schema | None = None) -> pd.Series:
    """Weights by column name, from an estimator, a metric, a mapping or an array."""
    metric = getattr(source, "metric_", source)
    if hasattr(metric, "feature_weights_"):
        source, schema = metric.feature_weights_, metric.schema_
    if isinstance(source, Mapping | pd.Series):
        return pd.Series(source, dtype=float)
    if schema is None or np.shape(source) != (len(schema.fields),):
        raise ValueError("Feature weights come from a fitted estimator, or are one per column.")
    return pd.Series(source, [field.name for field in schema.fields], dtype=float)


def _printed(model: Any) -> Any:
    rules = getattr(model, "rules_", model)
    if not isinstance(rules, PrintedModel):
        raise ValueError(
            f"This plot needs a list or a scorecard, or its fitted estimator, not this "
            f"{type(model).__name__}. Fit it first or, of a forest, pass one of `estimators_`."
        )
    return rules


def _axes(ax: Any, size: tuple[float, float], **grid: Any) -> Any:
    """The given axes, or those of a new pyplot figure, which notebooks will display."""
    if ax is not None:
        return ax
    with needs_extra("plot", "Plotting"):
        return pyplot.subplots(figsize=size, layout="constrained", **grid)[1]
