"""Reads workbooks back, with a library that shares nothing with the one that wrote them."""

import pandas as pd
from python_calamine import CalamineWorkbook


def sheets(path):
    """A frame for each sheet, by name."""
    book, frames = CalamineWorkbook.from_path(path), {}
    for name in book.sheet_names:
        header, *rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python()
        frames[name] = pd.DataFrame(rows, columns=header)
    return frames
