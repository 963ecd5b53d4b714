"""The report's tables as a workbook."""

import math
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from cuboidrules import __version__
from cuboidrules.analysis.figures import wording
from cuboidrules.saving.sheets import Sheet, figure_format, formatted, write_sheets
from cuboidrules.saving.whole import whole_file
from cuboidrules.views.display import reading_text, size_text
from cuboidrules.views.evidence import bands_caption, bands_panel
from cuboidrules.views.panels import EXACT, TEXT, Column, Panel
from cuboidrules.views.review import Review
from cuboidrules.views.rule_figures import line_evidence, points_headings, printed_lines
from cuboidrules.views.summary import Summary, summarize


def save_workbook(model: Any, path: Any, X: Any = None, y: Any = None) -> None:
    """The workbook, as `to_excel` describes it."""
    path = Path(path)
    if path.suffix.lower() != ".xlsx":
        raise ValueError(f"A workbook's name must end in .xlsx, but this is {path.name!r}.")
    with whole_file(path) as file:
        write_review(file, Review(summarize(model, X, y)))


def write_review(file: BinaryIO, review: Review) -> None:
    bands = review.summary.bands
    panels = [_rules(review), *([] if bands is None else [bands_panel(review.summary, bands)])]
    panels += [*review.cutoffs, *review.drift]
    write_sheets(file, [_summary(review, panels), *map(_sheet, panels)])


def _sheet(panel: Panel) -> Sheet:
    rows = zip(*map(_cells, panel.columns.values()), strict=True)
    return Sheet(panel.heading, list(panel.columns), rows, panel.marked, is_for_reading=True)


def _cells(column: Column) -> list[Any]:
    if column.is_text:
        return column.values
    figures = np.array(column.values, dtype=np.float64)
    cells = [figure if math.isfinite(figure) else None for figure in figures.tolist()]
    if column.form is EXACT:
        return cells
    return formatted(cells, column.form.number_format or figure_format(figures))


def _summary(review: Review, panels: list[Panel]) -> Sheet:
    """The scores, and all that the page says in sentences."""
    model, sources = review.summary.model, list(review.outcomes)
    rows: list[list[Any]] = []
    for score in review.scores:
        figures = [score.figure, *map(score.others.get, sources[1:])]
        rows.append([score.name, *_cells(Column(figures, score.form)), score.meaning])
    gaps = [None] * len(sources)
    about = [
        ("Model", f"{review.title}: {size_text(model)}."),
        ("Fingerprint", review.fingerprint),
        ("Source", ". ".join(review.source)),
    ]
    captions = {panel.heading: panel.caption for panel in panels}
    captions.setdefault("Bands", bands_caption(review.summary))
    remarks = [
        *(("Setting", sentence) for sentence in review.settings),
        *captions.items(),
        *(("Unused column", name) for name in review.unused),
        ("Made with", f"cuboidrules {__version__}"),
    ]
    above = [[item, *gaps, text] for item, text in about if text]
    below = [[item, *gaps, text] for item, text in remarks if text]
    headings = ["Item", *map(str.capitalize, sources), "Details"]
    return Sheet("Summary", headings, [*above, *rows, *below], is_for_reading=True)


def _rules(review: Review) -> Panel:
    summary = review.summary
    model, lines = summary.model, printed_lines(summary.model)
    columns = _model_columns(summary)
    for heading, column in review.figures.items():
        columns |= {heading: column, **column.beside}
    notes = line_evidence(summary) | summary.doubts
    columns["Note"] = Column((notes.get(place) or None for place in range(len(lines))), TEXT)

    printed = {"#": Column(lines.values(), EXACT)}
    for heading, column in columns.items():
        if any(value is not None for value in column.values):
            printed[heading] = Column((column.values[place] for place in lines), column.form)
    knock_outs = range(len(getattr(model, "knock_outs", ())))
    return Panel("Rules", f"{reading_text(summary)} {review.legend}".rstrip(), printed, knock_outs)


def _model_columns(summary: Summary) -> dict[str, Column]:
    """The model itself. Where the page words a THEN, a sheet has it in a column."""
    model, words = summary.model, wording(summary.model)
    columns = {"Rule": Column(words["conditions"], TEXT)}
    if not summary.is_card:
        thens = [rule.output for rule in model._all_rules]
        if model.classes is None:
            return columns | {"Then": Column(thens, EXACT)}
        return columns | {"Then": Column(map(summary.class_name, thens), TEXT)}
    thens = [summary.class_name(rule.output) for rule in model.knock_outs]
    columns["Knock-out to"] = Column([*thens, *[None] * (len(model) + 1)], TEXT)
    for name, heading in points_headings(model).items():
        columns["Factor" if model._multiplies else f"P{heading[1:]}"] = Column(words[name], EXACT)
    fills = [*(getattr(line, "missing_as", None) for line in model._lines), None]
    return columns | {"Missing as": Column(fills, EXACT)}
