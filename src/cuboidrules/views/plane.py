"""Draws boxes over the rows of a table, in two columns."""

from collections.abc import Sequence
from itertools import cycle, product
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
from cuboidrules.views.style import AS_TEXT, GREY, INK, MOST_IN_LEGEND, PALETTE, legend_above, tidy

_MOST_POINTS = 5000


type _Colours = dict[Any, Any]  # By a box's output.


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
    rng = np.random.default_rng(0)
    rows = rng.choice(n_rows, min(n_rows, _MOST_POINTS), replace=False)
    if classes is None:
        values = None if y is None else read_values(y, n_rows)
        of_rows, of_boxes = _by_value(ax, {box.output for box in boxes} - {None}, values, rows)
    else:
        found, codes = ((), None) if y is None else read_labels(y, n_rows)
        of_rows, of_boxes = GREY, _by_class(ax, [*classes, *label_tuple(found)])
        if codes is not None:
            # The rarest class is drawn last, or the others would hide it.
            rows = rows[np.argsort(-np.bincount(codes)[codes[rows]], kind="stable")]
            of_rows = to_rgba_array([of_boxes[label] for label in label_tuple(found)])[codes[rows]]
    x, y = (s.places[rows] + s.jitter[rows] * rng.uniform(-1, 1, len(rows)) for s in (across, up))
    size = np.clip(8000 / len(rows), 4, 22)
    ax.scatter(x, y, s=size, c=of_rows, alpha=0.7, linewidths=0, zorder=2)
    _draw_boxes(ax, boxes, across, up, of_boxes)

    places, labels = across.ticks()
    is_crowded = len(labels) * max(map(len, labels), default=0) > 56
    slant = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    if isinstance(across, NumericScale) and not is_crowded:
        labels = [label.replace("missing", "\nmissing") for label in labels]  # Clear of the first.
    ax.set_xticks(places, labels, **slant, **AS_TEXT)
    ax.set_yticks(*up.ticks(), **AS_TEXT)
    ax.set(xlim=across.limits, ylim=up.limits)
    tidy(ax, *(clipped(value_text(field.name), 48) for field, _ in columns))


def _by_class(ax: Any, labels: Sequence[Any]) -> _Colours:
    """With a legend, unless it would be too long."""
    colours = dict(zip(dict.fromkeys(labels), cycle(PALETTE), strict=False))
    if len(colours) <= MOST_IN_LEGEND:
        marks = [Line2D([], [], marker="o", linestyle="", color=c) for c in colours.values()]
        names = [clipped(value_text(label), 18) for label in colours]
        ncols = max(1, 48 // (5 + max(map(len, names))))
        legend_above(ax, marks, names, ncols=ncols, loc="lower left", bbox_to_anchor=(0, 1))
    return colours


def _by_value(
    ax: Any, outputs: set[float], values: np.ndarray | None, rows: np.ndarray
) -> tuple[Any, _Colours]:
    """The colours of the drawn rows and of the outputs, with a bar that explains them."""
    ends = [*outputs, *([] if values is None else np.quantile(values, [0.05, 0.95]))]
    scale = ScalarMappable(Normalize(min(ends, default=0), max(ends, default=0)), "viridis")
    ax.figure.colorbar(scale, ax=ax, aspect=30, label="Output").outline.set_visible(False)
    of_rows = GREY if values is None else scale.to_rgba(values[rows])
    return of_rows, {output: scale.to_rgba(np.array([output]))[0] for output in outputs}


def _draw_boxes(ax: Any, boxes: Sequence[Box], across: Scale, up: Scale, colours: _Colours) -> None:
    labels: dict[tuple[int, int], list[Any]] = {}
    for box in boxes:
        colour = colours.get(box.output, INK)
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
