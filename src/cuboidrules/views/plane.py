"""Draws boxes over the rows of a table, in two columns."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba, to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from cuboidrules.models.literals import value_text
from cuboidrules.tables.schema import Field, Kind
from cuboidrules.tables.targets import label_tuple, read_labels, read_values
from cuboidrules.views.boxes import Box
from cuboidrules.views.panels import clipped
from cuboidrules.views.scales import NumericScale, Scale, scale_for
from cuboidrules.views.style import (
    AS_TEXT,
    GREY,
    INK,
    MOST_IN_LEGEND,
    class_colours,
    legend_above,
    tidy,
)

_MOST_POINTS = 5000


class _ClassColours:
    def __init__(self, classes: Sequence[Any], y: Any, n_rows: int) -> None:
        found, codes = ((), None) if y is None else read_labels(y, n_rows)
        self._classes = list(dict.fromkeys([*classes, *label_tuple(found)]))
        self._colours = to_rgba_array(class_colours(len(self._classes)))
        own = np.array([self._classes.index(label) for label in label_tuple(found)])
        self.targets = None if codes is None else own[codes]

    def of_targets(self, targets: np.ndarray) -> np.ndarray:
        return self._colours[targets.astype(np.intp)]

    def of_output(self, output: Any) -> Any:
        return INK if output is None else self._colours[self._classes.index(output)]

    def explain(self, ax: Any) -> None:
        if len(self._classes) > MOST_IN_LEGEND:
            return
        marks = [Line2D([], [], marker="o", linestyle="", color=c) for c in self._colours]
        labels = [clipped(value_text(label), 18) for label in self._classes]
        ncols = max(1, 48 // (5 + max(map(len, labels))))
        layout = {"loc": "lower left", "bbox_to_anchor": (0, 1), "columnspacing": 0.8}
        legend_above(ax, marks, labels, ncols=ncols, **layout)


class _ValueColours:
    def __init__(self, targets: np.ndarray | None, ends: Sequence[float]) -> None:
        self.targets = targets
        self._map = ScalarMappable(Normalize(min(ends, default=0), max(ends, default=0)), "viridis")

    def of_targets(self, targets: np.ndarray) -> np.ndarray:
        return self._map.to_rgba(targets)

    def of_output(self, output: Any) -> Any:
        return INK if output is None else self._map.to_rgba(np.array([output]))[0]

    def explain(self, ax: Any) -> None:
        bar = ax.figure.colorbar(self._map, ax=ax, aspect=30)
        bar.outline.set_visible(False)
        bar.set_label("Output")


_Colours = _ClassColours | _ValueColours


def draw_plane(
    ax: Any,
    boxes: Sequence[Box],
    columns: Sequence[tuple[Field, np.ndarray]],
    y: Any,
    classes: Sequence[Any] | None,
) -> None:
    n_rows = len(columns[0][1])
    if not n_rows:
        raise ValueError("X has no rows to plot.")
    # A lone column is drawn as a strip.
    strip = (Field("", Kind.NOMINAL, ("all rows",)), np.zeros(n_rows, np.intp))
    across, up = (
        scale_for(field, values, [s for box in boxes if (s := box.sides[side])])
        for side, (field, values) in enumerate([*columns, strip][:2])
    )
    colours: _Colours
    if classes is None:
        values = None if y is None else read_values(y, n_rows)
        typical: Any = [] if values is None else np.quantile(values, [0.05, 0.95])
        outputs = [box.output for box in boxes if box.output is not None]
        colours = _ValueColours(values, [*outputs, *typical])
    else:
        colours = _ClassColours(classes, y, n_rows)

    _draw_rows(ax, across, up, colours)
    _draw_boxes(ax, boxes, across, up, colours)
    colours.explain(ax)

    places, labels = across.ticks()
    is_crowded = len(labels) * max(map(len, labels), default=0) > 56
    slant = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    if isinstance(across, NumericScale) and not is_crowded:
        labels = [label.replace("missing", "\nmissing") for label in labels]  # Clear of the first.
    ax.set_xticks(places, labels, **slant, **AS_TEXT)
    ax.set_yticks(*up.ticks(), **AS_TEXT)
    ax.set(xlim=across.limits, ylim=up.limits)
    tidy(ax, *(clipped(value_text(field.name), 48) for field, _ in columns))


def _draw_rows(ax: Any, across: Scale, up: Scale, colours: _Colours) -> None:
    rng = np.random.default_rng(0)
    rows = rng.choice(len(up.places), min(len(up.places), _MOST_POINTS), replace=False)
    if isinstance(colours, _ClassColours) and colours.targets is not None:
        # The rarest class is drawn last, or the others would hide it.
        rows = rows[np.argsort(-np.bincount(colours.targets)[colours.targets[rows]], kind="stable")]
    x, y = (s.places[rows] + s.jitter[rows] * rng.uniform(-1, 1, len(rows)) for s in (across, up))
    colour = GREY if colours.targets is None else colours.of_targets(colours.targets[rows])
    size = np.clip(8000 / len(rows), 4, 22)
    ax.scatter(x, y, s=size, c=colour, alpha=0.7, linewidths=0, zorder=2)


def _draw_boxes(ax: Any, boxes: Sequence[Box], across: Scale, up: Scale, colours: _Colours) -> None:
    labels: dict[tuple[int, int], list[Any]] = {}
    for box in boxes:
        colour = colours.of_output(box.output)
        parts = list(product(across.spans(box.sides[0]), up.spans(box.sides[1])))
        for (left, right), (bottom, top) in parts:
            tint = min(0.12, 1 / len(boxes)) if box.is_whole and colour is not INK else 0
            outline = Rectangle((left, bottom), right - left, top - bottom, zorder=1.5)
            outline.set_in_layout(False)
            outline.set(facecolor=to_rgba(colour, tint), edgecolor=colour, linewidth=1.2)
            outline.set_linestyle("solid" if box.is_whole else (0, (4, 2)))
            ax.add_artist(outline)
        for (left, _), (_, top) in parts[:4] if box.label else ():
            left, top = max(left, across.limits[0]), min(top, up.limits[1])
            corner = (round(left / np.ptp(across.limits) * 16), round(top / np.ptp(up.limits) * 16))
            labels.setdefault(corner, [(left, top)]).append((box.label, colour))
    # Boxes that share a corner put their labels side by side.
    for anchor, *tags in labels.values():
        offset = 3.0
        for label, colour in tags:
            tag = {"boxstyle": "round,pad=0.18", "facecolor": "white", "edgecolor": colour}
            text = ax.annotate(label, anchor, (offset, -4), textcoords="offset points", bbox=tag)
            text.set(va="top", fontsize="small", in_layout=False, zorder=4)
            offset += 6 + 5.5 * len(label)
