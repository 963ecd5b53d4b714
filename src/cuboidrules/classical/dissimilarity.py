"""The dissimilarity matrix of a table: of numbers, of one kind of attribute, or mixed.

A mixed table gets the weighted mean of per-column distances (Gower, 1971).
"""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import block_diag
from sklearn.utils import check_array

from cuboidrules.classical.distances import FEWER_ROWS, check_points, distance_matrix
from cuboidrules.jit.compiling import kernel
from cuboidrules.jit.threads import short_spans
from cuboidrules.tables.frames import Frame, open_frame
from cuboidrules.tables.memory import check_memory
from cuboidrules.tables.naming import chosen_positions, column_names
from cuboidrules.tables.reading import read_table
from cuboidrules.tables.schema import Field, Kind

INTERVAL, NOMINAL, ASYMMETRIC, LOOKUP = range(4)  # How the kernel compares a column's values.


class _Scaled(NamedTuple):
    """A column as numbers whose differences are distances."""

    kind: int
    values: np.ndarray  # float64, NaN where missing.
    lookup: np.ndarray = np.empty((0, 0))


def dissimilarity_matrix(
    X: Any,
    metric: Any = "mixed",
    *,
    p: float = 2,
    nominal: Any = None,
    asymmetric: Any = None,
    ordinal: Mapping[Any, Sequence[Any]] | None = None,
    hierarchies: Mapping[Any, Any] | None = None,
    weights: Any = None,
) -> np.ndarray:
    """The square matrix of dissimilarities between the rows of X, with a zero diagonal.

    Parameters
    ----------
    X : table of shape (n_rows, n_columns)
    metric : str or callable, default="mixed"
        "mixed" takes a raw table, and averages a distance in [0, 1] for each column. The others
        allow no missing values: "nominal", "symmetric_binary", "asymmetric_binary", "manhattan",
        "euclidean", "chebyshev", "minkowski", and whatever SciPy's `pdist` takes.
    p : float, default=2
        The exponent of "minkowski".
    nominal : list, optional
        Columns that only differ or agree. This and the later options are for "mixed". They take
        names or positions, and overrule a column's dtype.
    asymmetric : list or dict, optional
        0/1 or boolean columns in which two zeros say nothing, or {column: its "1"}.
    ordinal : dict, optional
        {column: its levels in order}.
    hierarchies : dict, optional
        {column: a `Hierarchy`, or its {parent: children}}.
    weights : array-like or dict, optional
        One number for each column, or {column: weight} with 1 for the others.

    Returns
    -------
    ndarray of shape (n_rows, n_rows)
    """
    kinds = [
        ("nominal", nominal, _by_dtype),
        ("asymmetric", asymmetric, _asymmetric),
        ("ordinal", ordinal, _ordinal),
        ("hierarchies", hierarchies, _hierarchical),
    ]
    if metric == "mixed":
        return _mixed_matrix(X, kinds, weights)
    if any(option is not None for option in (nominal, asymmetric, ordinal, hierarchies, weights)):
        raise ValueError("Column kinds and weights apply only to metric='mixed'.")
    points = _symbol_codes(X) if metric == "nominal" else _numbers(X, metric)
    matrix = distance_matrix(points, metric, p)
    matrix.flags.writeable = True
    return matrix


def _numbers(X: Any, metric: Any) -> np.ndarray:
    try:
        points = check_array(X, dtype=np.float64, ensure_all_finite=False)
    except ValueError as error:
        raise ValueError(f"metric={metric!r} needs rows of numbers. {error}") from None
    return check_points(points)


def _symbol_codes(X: Any) -> np.ndarray:
    table = read_table(X, range(open_frame(X).n_columns), keeps_ids=True)
    for field in table.fields:
        if field.had_missing:
            raise ValueError(f"Column {field.name!r} has missing values (NaN). Use metric='mixed'.")
    return np.column_stack(table.columns).astype(np.float64)


def _mixed_matrix(X: Any, kinds: list[tuple[str, Any, Any]], weights: Any) -> np.ndarray:
    """`kinds` has each option's name, its value, and the function that converts its columns."""
    frame = open_frame(X)
    names, _ = column_names(frame)
    check_memory(8 * frame.n_rows**2, frame.n_rows, FEWER_ROWS)
    declared: dict[int, tuple[Any, Any]] = {}  # How to convert a column, and what was said of it.
    for option, chosen, convert in kinds:
        for position, detail in _chosen(chosen, frame, names, option).items():
            if position in declared:
                raise ValueError(f"Column {names[position]!r} is given two kinds.")
            if detail is None and option in ("ordinal", "hierarchies"):
                raise ValueError(f"{option} must be a dict: column to levels, or to a tree.")
            declared[position] = convert, detail
    table = read_table(X, [position in declared for position in range(len(names))], keeps_ids=True)
    attributes = []
    for position, (field, column) in enumerate(zip(table.fields, table.columns, strict=True)):
        convert, detail = declared.get(position, (_by_dtype, None))
        try:
            attributes.append(convert(field, column, detail))
        except ValueError as error:
            raise ValueError(f"Column {field.name!r}: {error}") from None
    return _average(attributes, _weights(weights, frame, names))


def _chosen(chosen: Any, frame: Frame, names: list[str], option: str) -> dict[int, Any]:
    """The positions of the columns that an option names, each with what it says of that column."""
    if not isinstance(chosen, Mapping):
        return dict.fromkeys(chosen_positions(chosen, frame, names, option))
    return {chosen_positions([key], frame, names, option).pop(): chosen[key] for key in chosen}


def _weights(given: Any, frame: Frame, names: list[str]) -> np.ndarray:
    if given is None or isinstance(given, Mapping):
        found = _chosen(given, frame, names, "weights")
        given = [found.get(position, 1.0) for position in range(len(names))]
    weights = np.array(given, dtype=np.float64)
    if weights.shape != (len(names),) or weights.min() < 0 or not 0 < weights.sum() < np.inf:
        raise ValueError(
            f"weights needs a finite number for each of the {len(names)} columns, "
            "none negative and not all zero."
        )
    return weights


def _decoded(codes: np.ndarray, value_by_code: Any) -> np.ndarray:
    return np.append(value_by_code, np.nan)[codes]  # MISSING indexes the last entry.


def _by_dtype(field: Field, column: np.ndarray, _: None) -> _Scaled:
    if field.kind is Kind.NOMINAL:
        return _Scaled(NOMINAL, _decoded(column, range(len(field.symbols))))
    values = column.astype(np.float64)
    if field.kind is Kind.ORDINAL:
        return _Scaled(INTERVAL, values / max(len(field.symbols) - 1, 1))
    above = values / 2 - np.fmin.reduce(values) / 2  # Halves cannot overflow.
    return _Scaled(INTERVAL, above / (np.fmax.reduce(above) or 1.0))


def _asymmetric(field: Field, column: np.ndarray, present: Any) -> _Scaled:
    symbols = set(field.symbols)
    if present is None and not symbols <= {0, 1}:
        raise ValueError(
            f"it holds {next(iter(symbols - {0, 1}))!r}, not 0 or 1. "
            "Name the value that counts as 1, as in asymmetric={column: 'yes'}."
        )
    if present is not None and len(symbols - {present}) > 1:
        raise ValueError(f"it is not binary: it holds several values besides {present!r}.")
    is_present = [symbol == (1 if present is None else present) for symbol in field.symbols]
    return _Scaled(ASYMMETRIC, _decoded(column, is_present))


def _ordinal(field: Field, column: np.ndarray, levels: Sequence[Any]) -> _Scaled:
    rank_of = {level: rank for rank, level in enumerate(levels)}
    if len(rank_of) < len(levels):
        raise ValueError("a level is listed twice.")
    for symbol in field.symbols:
        if symbol not in rank_of:
            raise ValueError(f"{symbol!r} is not among its levels. Add it in its place.")
    ranks = _decoded(column, [rank_of[symbol] for symbol in field.symbols])
    return _Scaled(INTERVAL, ranks / max(len(levels) - 1, 1))


def _hierarchical(field: Field, column: np.ndarray, tree: Any) -> _Scaled:
    hierarchy = tree if isinstance(tree, Hierarchy) else Hierarchy(tree)
    codes = _decoded(column, range(len(field.symbols)))
    return _Scaled(LOOKUP, codes, hierarchy.matrix(field.symbols))


def _average(attributes: list[_Scaled], weights: np.ndarray) -> np.ndarray:
    kinds, columns, lookups = zip(*attributes, strict=True)
    # All lookups share one matrix, in which a column's codes follow those of the columns before it.
    offsets = np.cumsum([0, *map(len, lookups)])[:-1] * (np.array(kinds) == LOOKUP)
    values = np.array(columns) + offsets[:, np.newaxis]
    mixed = MixedColumns(values, np.array(kinds), weights, block_diag(*lookups))
    matrix = np.empty((values.shape[1], values.shape[1]))
    for start, stop in short_spans(len(matrix), 4 * len(matrix) * values.size):
        fill_mixed(mixed, start, stop, matrix)
    row, other = divmod(matrix.argmax(), len(matrix))  # NaN counts as the largest.
    if np.isnan(matrix[row, other]):
        raise ValueError(
            f"Rows {row} and {other} have no column to compare, because of missing values. "
            f"Fill in or drop row {row}."
        )
    return matrix


class MixedColumns(NamedTuple):
    values: np.ndarray  # (n_columns, n_rows), NaN where missing. Intervals lie in [0, 1].
    kinds: np.ndarray
    weights: np.ndarray
    lookup: np.ndarray  # The distances between the codes of LOOKUP columns.


@kernel
def fill_mixed(mixed: MixedColumns, start: int, stop: int, matrix: np.ndarray) -> None:
    """Fill the rows start..stop. With no column to compare, a row that has gaps gets NaN."""
    n_rows = len(matrix)
    counted = np.empty(n_rows)
    for row in range(start, stop):
        totals, uncompared = matrix[row], 0.0
        totals[:] = counted[:] = 0.0
        for column, values in enumerate(mixed.values):
            value, kind, weight = values[row], mixed.kinds[column], mixed.weights[column]
            if math.isnan(value):
                uncompared = math.nan if weight else uncompared
            elif kind == LOOKUP:
                for other in range(n_rows):
                    if not math.isnan(values[other]):
                        totals[other] += weight * mixed.lookup[int(value), int(values[other])]
                        counted[other] += weight
            else:
                # Different codes are at least 1 apart, so capping at 1 serves every kind. NaN fails
                # the comparison, and so do two zeros in an asymmetric column.
                least = 0.5 if kind == ASYMMETRIC and value == 0.0 else 0.0
                for other in range(n_rows):
                    difference = abs(values[other] - value)
                    counts = difference >= least
                    totals[other] += weight * min(difference, 1.0) if counts else 0.0
                    counted[other] += weight if counts else 0.0
        for other in range(n_rows):
            totals[other] = totals[other] / counted[other] if counted[other] else uncompared
        totals[row] = 0.0


class Hierarchy:
    """A tree of values, two of which are 2^-depth apart, by their deepest common ancestor.

    A proper ancestor of the other value stands for each of its children alike. So a value is
    2^-depth from itself: equal labels may hide different finer values.

    Parameters
    ----------
    children : dict
        {parent: children}, with one root.
    """

    def __init__(self, children: Mapping[Hashable, Iterable[Hashable]]) -> None:
        self._children = {parent: tuple(below) for parent, below in children.items()}
        parent_of: dict[Hashable, Hashable] = {}
        for parent, below in self._children.items():
            for child in below:
                if child in parent_of:
                    raise ValueError(f"{child!r} is listed as a child twice. Give it one parent.")
                parent_of[child] = parent
        nodes = [node for node in self._children if node not in parent_of]
        if len(nodes) != 1:
            raise ValueError(f"A hierarchy needs exactly one root, but this one has {nodes}.")
        self._paths: dict[Hashable, tuple[Hashable, ...]] = {nodes[0]: (nodes[0],)}
        for node in nodes:
            for child in self._children.get(node, ()):
                self._paths[child] = (*self._paths[node], child)
                nodes.append(child)
        if cyclic := [node for node in parent_of if node not in self._paths]:
            raise ValueError(f"{cyclic[0]!r} does not descend from the root: there is a cycle.")

    def distance(self, one: Hashable, other: Hashable, zero_self: bool = False) -> float:
        """The distance between two values.

        Parameters
        ----------
        one, other : hashable
        zero_self : bool, default=False
            Whether equal values give 0.

        Returns
        -------
        float
        """
        return float(self.matrix([one, other], zero_self)[0, 1])

    def matrix(self, values: Sequence[Hashable], zero_self: bool = True) -> np.ndarray:
        """The distances between all pairs of the values.

        Parameters
        ----------
        values : sequence
        zero_self : bool, default=True
            Whether equal values give 0.

        Returns
        -------
        ndarray of shape (n_values, n_values)
        """
        paths = [self._path(value) for value in values]
        check_memory(10 * len(paths) ** 2, len(paths), "Use fewer values.")
        below: dict[Hashable, list[int]] = {}
        at: dict[Hashable, list[int]] = {}
        for position, path in enumerate(paths):
            at.setdefault(path[-1], []).append(position)
            for node in path:
                below.setdefault(node, []).append(position)
        matrix = np.empty((len(paths), len(paths)))
        for node, positions in below.items():  # Ancestors come first, and are overwritten.
            matrix[np.ix_(positions, positions)] = 0.5 ** (len(self._paths[node]) - 1)
        for value, positions in at.items():
            path = self._paths[value]
            distance = 0.5 ** (len(path) - 1)
            for depth in reversed(range(len(path) - 1)):
                # One child leads on to the value. The others meet it here.
                n_children = len(self._children[path[depth]])
                distance = (distance + (n_children - 1) * 0.5**depth) / n_children
                if ancestors := at.get(path[depth]):
                    matrix[np.ix_(positions, ancestors)] = distance
                    matrix[np.ix_(ancestors, positions)] = distance
            if zero_self:
                matrix[np.ix_(positions, positions)] = 0.0
        return matrix

    def _path(self, value: Hashable) -> tuple[Hashable, ...]:
        if value not in self._paths:
            raise ValueError(f"{value!r} is not in the hierarchy. Add it under its parent.")
        return self._paths[value]
