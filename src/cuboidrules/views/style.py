"""What all plots share: colours, axis styling, and a way to keep users' text as text."""

from typing import Any

from matplotlib import colormaps
from matplotlib.colors import to_hex
from matplotlib.ticker import MaxNLocator

# Without these, a name with two dollar signs would be set as a formula, or fail to draw.
AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}
BLUE, ORANGE, GREY, INK = "#2f7fc1", "#d55e00", "#8a94a0", "#33404d"
MOST_IN_LEGEND = 12
# Okabe and Ito's colours come first, as colour-blind readers can tell them apart.
PALETTE = [
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444"),
    *map(to_hex, colormaps["tab20b"](range(20))),
]


def tidy(ax: Any, x_label: str = "", y_label: str = "", grid: str | None = None) -> None:
    ax.set_xlabel(x_label, **AS_TEXT)
    ax.set_ylabel(y_label, **AS_TEXT)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(GREY)
    ax.tick_params(color=GREY)
    if grid:
        ax.grid(axis=grid, color=GREY, alpha=0.25)
        ax.set_axisbelow(True)


def as_percent(*axes: Any, n_ticks: int = 3) -> None:
    for axis in axes:
        axis.set_major_locator(MaxNLocator(n_ticks, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(lambda share, _: f"{100 * share:g}%")


def legend_above(ax: Any, *entries: Any, **layout: Any) -> None:
    """A legend without a frame. `layout` anchors it at one of the upper corners."""
    spacing = {"borderaxespad": 0, "handletextpad": 0.1, "labelspacing": 0.2, "columnspacing": 0.6}
    legend = ax.legend(*entries, frameon=False, **spacing, **layout)
    for text in legend.get_texts():
        text.set(**AS_TEXT)
