"""Finds the table in a sheet of cells: below titles and units, above totals and footnotes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cuboidrules.files.options import ReadOptions
from cuboidrules.files.source import Cells
from cuboidrules.tables.numbers import Numbers
from cuboidrules.tables.texts import as_text
from cuboidrules.tables.words import CURRENCY, MISSING_VALUES, VALUE, counted, quoted, text_bytes

HEAD_ROWS = 200  # The header is looked for in this many rows.
_FOOT_ROWS = 20

_VALUE = re.compile(VALUE)
_PLAIN = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|totale|totaal|(average|mean)):?", re.I)
_SUBTOTAL = r"(?i)^ *(sub[- ]?total|sous-total|zwischensumme)\b"
_FOOTNOTE = re.compile(
    r"```|\x1a|[#*©] |(source|note)s? ?:|(generated|exported)[: ]|\(\d+ row", re.I
)
_END_MARK = re.compile(r"```|\x1a|\(\d+ row")
# Other words above numbers, such as "pending", may be those of a row of data.
_UNIT = re.compile(
    rf"[(\[].+[)\]]|in .+|\w+/\w+|{CURRENCY}|[%#]|°\w?"
    r"|(?i:units?|count|pcs|percent|[kmc]?[gml][23²³]?|k?wh?|lbs?|ft|m?s|min|h|hrs?|yrs?"
    r"|(?:year|month|week|day|hour|minute|second|dollar|euro)s?)"
)

Grid = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Layout:
    header: list[str]
    first_row: int  # The number of the first row of data, counted from 1.
    scored: bool  # Only rows that cannot be data are left out.
    valued: Sequence[int]  # The columns of numbers or dates.


def looks_like_value(cell: str) -> bool:
    """Whether a cell is roughly a number or a date, in any notation."""
    return _VALUE.fullmatch(cell) is not None


def find_layout(head: Grid, options: ReadOptions, notes: dict[str, str]) -> Layout:
    """Find the header among the first rows, unless the options give it."""
    given, width = options.header_row, max(map(len, head), default=0)
    rows = [[cell.strip() for cell in row] + [""] * (width - len(row)) for row in head]
    if not any(map(any, rows)):
        raise ValueError("The file is empty.")
    if given is not None and given > len(rows):
        raise ValueError(f"--header-row is {given}, but the file has {len(rows)} rows.")
    rows = [[""] * width if _is_comment(row) else row for row in rows]
    valued = _value_columns(rows)
    if given is not None:
        header = list(head[given - 1]) if given else [""] * width
        return Layout(header, given + 1, options.scored, valued)

    place = _header_place(rows, valued)
    header, first_row, below = list(head[place]), place + 2, rows[place + 1 :]
    if any(cell.strip() for row in head[:place] for cell in row):
        notes["title"] = f"Took row {place + 1} as the header (--header-row overrules)."
    if _is_data(rows[place], below, valued):
        header, first_row = [""] * width, place + 1
        note = f"Row {first_row} looks like data, so the columns are named column1, column2, ..."
        notes["title"] = f"{note} (--header-row overrules)."
    elif below and _is_units(below[0], below[1:], valued, options.scored):
        notes["units"] = f"Skipped row {first_row} as a row of units (--header-row keeps it)."
        first_row += 1
    return Layout(header, first_row, options.scored, valued)


def _is_comment(row: Sequence[str]) -> bool:
    return row[0].startswith(("# ", "```")) and not any(row[1:]) and len(row) > 1


def _is_word(cell: str) -> bool:
    return cell.lower() not in MISSING_VALUES and not looks_like_value(cell)


def _n_filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def _value_columns(rows: Grid) -> list[int]:
    """The columns that hold numbers or dates, judged well below any title."""
    filled = [row for row in rows if any(row)]
    body = filled[max(1, len(filled) // 2) :][:30]
    columns = []
    for place, column in enumerate(zip(*body, strict=True)):
        cells = [cell for cell in column if cell.lower() not in MISSING_VALUES]
        if cells and sum(map(looks_like_value, cells)) >= 0.8 * len(cells):
            columns.append(place)
    return columns


def _header_place(rows: Grid, valued: list[int]) -> int:
    """The row with most names above the first values; failing that, the first wide row."""
    is_set_off = len(rows) > 2 and not any(rows[1])  # A title, which its commas may have split.
    widest = max(map(_n_filled, rows[1:] if is_set_off else rows))
    wide = [place for place, row in enumerate(rows) if 2 * _n_filled(row) > widest]
    if _n_filled(rows[0]) == widest - 1 and not rows[0][0] and 0 not in wide:
        wide.insert(0, 0)  # One name, beside an unnamed index.
    if not wide:
        return 0
    # A short block that an empty row parts from a row of names holds details of the export.
    for place in wide[1:10]:
        row = rows[place]
        if any(rows[place - 1]) or any(map(looks_like_value, row)):
            continue
        above = min(widest, max(map(_n_filled, rows[:place])))
        gain = _n_filled(row) - above - (not rows[wide[0]][0])
        if gain > 0 or (gain == 0 and valued and all(_is_word(row[column]) for column in valued)):
            wide = wide[wide.index(place) :]
            break
    names: list[int] = []
    for place in wide if valued else []:
        if not (cells := [rows[place][column] for column in valued if rows[place][column]]):
            continue
        if 2 * sum(map(_is_word, cells)) <= len(cells):
            break
        names.append(place)
    # Group names repeat or leave blanks, and so do units.
    return max([wide[0], *names], key=lambda place: len(set(rows[place]) - {""}))


def _is_data(row: Sequence[str], below: Grid, valued: list[int]) -> bool:
    """Names can be numbers, such as years, but they neither repeat nor recur as symbols."""
    cells = [row[column] for column in valued if row[column].lower() not in MISSING_VALUES]
    if not all(map(looks_like_value, cells)):
        return False
    symbols = [column for column, cell in enumerate(row) if cell and column not in valued]
    recurring = [_recurs(row, below, column) for column in symbols]
    if not cells:
        return sum(recurring) > max(len(recurring) / 2, 2)
    numbers = [float(cell) for cell in cells if _PLAIN.fullmatch(cell)]
    is_odd = len(set(numbers)) < len(cells) or not all(map(str.isdecimal, cells))
    if any(recurring) or (is_odd and not symbols):
        return True
    # Numbers that name columns count up, or are years, or are unlike the numbers below them.
    counts_up = numbers == sorted(numbers) and (symbols or numbers[-1] <= len(numbers) > 1)
    if counts_up or all(1900 <= number <= 2100 for number in numbers):
        return False
    return 2 * sum(_is_alike(row, below, column) for column in valued) > len(valued)


def _is_alike(row: Sequence[str], below: Grid, column: int) -> bool:
    numbers = [float(other[column]) for other in below if _PLAIN.fullmatch(other[column])]
    if not (numbers and _PLAIN.fullmatch(row[column])):
        return False
    reach = (max(numbers) - min(numbers)) / 2 + 1
    return min(numbers) - reach <= float(row[column]) <= max(numbers) + reach


def _recurs(row: Sequence[str], below: Grid, column: int) -> bool:
    return any(other[column] == row[column] and other != row for other in below)


def _is_units(row: Sequence[str], below: Grid, valued: list[int], scored: bool) -> bool:
    cells = [row[column] for column in valued if row[column]]
    words = list(filter(_is_word, cells))
    if not cells or any(map(looks_like_value, cells)):
        return False
    if scored and not 2 * len(list(filter(_UNIT.fullmatch, words))) >= len(words) > 0:
        return False
    if any(_recurs(row, below, place) for place, cell in enumerate(row) if cell not in ("", "-")):
        return False
    # A row of data has its symbols filled in, and one word for all that it lacks.
    others = {cell for place, cell in enumerate(row) if place not in valued} - {"", "-"}
    is_bare = not others and (len(cells) > 1 or len(valued) < len(row))
    return len(set(words)) > 1 or (is_bare and (bool(words) or set(cells) == {"-"}))


def table_rows(batches: Iterable[Cells], layout: Layout, notes: dict[str, str]) -> Iterator[Cells]:
    """Of the rows below the header, pass on those of data, and note what was left out."""
    n_empty = 0
    subtotals: list[int] = []
    held = None  # The end of the table is not known until the next batch has come.
    for cells in batches:
        if len(layout.header) > 1:  # In a table of one column, an empty row is a missing value.
            empty = cells.equal([""] * len(layout.header)) & (not layout.scored)
            if any(map(_is_word, layout.header)):  # Numbers may recur as data.
                empty |= cells.equal(layout.header)
            n_empty, cells = n_empty + int(empty.sum()), cells.without(np.flatnonzero(empty))
            found = _subtotals(cells, held)
            if layout.scored:
                groups = pairwise([-1, *found])
                found = [end for at, end in groups if _adds_up(cells[at + 1 : end + 1], True, 1)]
            subtotals += cells.rows[found].tolist()
            cells = cells.without(found)
        if held is not None and len(cells) <= _FOOT_ROWS:
            cells = Cells.join([held, cells])
        elif held is not None:
            yield held
        held = cells
    if n_empty:
        notes["empty"] = f"Skipped {counted(n_empty, 'row')}: empty, or the header again."
    if subtotals:
        count = counted(len(subtotals), "subtotal")
        notes["sums"] = f"Skipped {count}, from row {subtotals[0]} on."
    if held is not None:
        yield _without_foot(held, layout, notes)


def _subtotals(cells: Cells, before: Cells | None) -> list[int]:
    """Rows labelled Subtotal, or North Total right below North, with only figures beside."""
    labelled: set[int] = set()
    for place, column in enumerate(cells.columns):
        data = text_bytes(column) if pa.types.is_string(column.type) else b""
        if not any(mark in data for mark in (b"otal", b"OTAL", b"nsumme")):
            continue
        first = before.columns[place][-1:] if before else pa.array([""])
        above = pa.concat_arrays([first, column[:-1]])
        closes_group = pc.equal(column, pc.binary_join_element_wise(above, "Total", " "))
        is_label = pc.or_kleene(closes_group, pc.match_substring_regex(column, _SUBTOTAL))
        labelled.update(pc.indices_nonzero(is_label).to_pylist())
    # A row with every cell filled may be data in which Subtotal is a symbol.
    rows = {position: cells.texts(position) for position in labelled}
    return sorted(
        position
        for position, row in rows.items()
        if sum(map(_is_word, row)) == 1 < _n_filled(row) < len(row)
    )


def _without_foot(cells: Cells, layout: Layout, notes: dict[str, str]) -> Cells:
    end = len(cells)
    while end and not layout.scored and not any(cells.texts(end - 1)):
        end -= 1
    start = max(end - _FOOT_ROWS, 0)
    tail = [cells.texts(position) for position in range(start, end)]
    for place in range(len(tail) - 1, 0, -1):
        row, position = tail[place], start + place
        label = next(filter(None, row), "")
        parted = cells.rows[position] > cells.rows[position - 1] + 1 or not any(tail[place - 1])
        alone = len(row) > 1 and _n_filled(row) == 1 and not looks_like_value(label)
        total = _TOTAL.fullmatch(label) if sum(map(_is_word, row)) == 1 < _n_filled(row) else None
        if total and total[3] and not parted:
            continue  # An average shows no sign of being one, but goes with a total above it.
        is_whole = cells.rows[0] < layout.first_row + _FOOT_ROWS
        is_sum = total and _adds_up(cells[: position + 1], is_whole)
        is_note = alone and _FOOTNOTE.match(label)
        is_foot = (
            is_sum or is_note or label == "```" or (parted and (total or (alone and " " in label)))
        )
        if is_foot and layout.scored:
            is_misplaced = row.index(label) in layout.valued
            if not (is_sum or is_misplaced or (parted and is_note) or _END_MARK.match(label)):
                break
        if is_foot:
            end = position
            note = f"Skipped row {cells.rows[end]} ({quoted(label)}) and any below it"
            notes["foot"] = f"{note}, as totals or footnotes."
        elif label and not alone:
            break
    while end < len(cells) and len(layout.header) > 1 and end and not any(cells.texts(end - 1)):
        end -= 1  # The empty rows above a foot.
    return cells[:end]


def _adds_up(cells: Cells, is_whole: bool, fewest: int = 3) -> bool:
    """Whether a figure in the last row is its column's sum. A label alone may be a symbol."""
    for column in cells.columns:
        texts = pc.utf8_trim_whitespace(as_text(column).fill_null(""))
        for mark, fits in Numbers(texts).fits.items():
            if fits[-1] and fits.sum() > min(fewest, 2) and len(cells) > fewest:
                *above, last = Numbers(texts.filter(fits)).values(mark)
                # Beside zeros, a figure that is like another would pass for a sum.
                is_new = last not in above or above == [last]
                is_sum = is_new and np.isclose(last, sum(above), rtol=1e-3)
                if is_sum or (not is_whole and last > sum(above) > 2 * max(above) > 0):
                    return True
    return False
