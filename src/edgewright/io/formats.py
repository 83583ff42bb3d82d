"""Each kind of file as a grid of cells."""

import csv
import io
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pandas as pd

from edgewright.core.errors import InputError, listing, unknown
from edgewright.io.delimited import Layout
from edgewright.io.options import Options
from edgewright.io.text import Text

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


@attrs.frozen(eq=False)
class Source:
    """A file whose columns' names are known, and whose cells can be read."""

    #: Empty where a column has none.
    names: list[str]
    #: From the columns to keep as text to the cells under numbered columns.
    cells: Callable[[Collection[int]], pd.DataFrame]
    decimal_commas: bool = False
    #: What the user should know of how it was read.
    remarks: tuple[str, ...] = ()


def open_source(path: Path, options: Options) -> Source:
    suffix = path.suffix.lower()
    if not path.stat().st_size:
        raise InputError("The file is empty, so there is no table in it.")
    if suffix in _WORKBOOKS:
        return _workbook(path, options)
    if options.sheet is not None:
        raise InputError("It is not a workbook, so it has no sheet to choose.")
    if suffix in (".parquet", ".pq", ".npy"):
        return _binary(path, suffix)
    return _text(Text.of_file(path), options)


def _text(text: Text, options: Options, *separators: str) -> Source:
    layout = Layout.of(text, options, *separators)
    remarks = layout.header.remarks + ("It has decimal commas.",) * layout.decimal_commas
    return Source(layout.header.names, layout.cells, layout.decimal_commas, remarks)


def _workbook(path: Path, options: Options) -> Source:
    """A sheet goes the way of text, since people lay a table out in it with the same titles and notes."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with CalamineWorkbook.from_path(path) as book:
            names, sheet = book.sheet_names, options.sheet
            visible = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
            wanted = visible if sheet is None else [name for name in names if name.casefold() == str(sheet).casefold()]
            if not wanted:
                raise unknown("sheet", sheet, names)
            # A cover sheet has next to no numbers.
            for name in wanted:
                rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                if sum(sum(type(cell) in (int, float) for cell in row) > 1 for row in rows[:200]) > 1:
                    break
    except CalamineError as error:
        raise InputError(f"This is not a workbook that can be read ({error}).") from None
    csv.writer(text := io.StringIO(), delimiter="\t").writerows(map(_spelled, row) for row in rows)
    source = _text(Text(text.getvalue().encode()), attrs.evolve(options, decimal=None), "\t")
    remarks = (f"The sheet is {name!r}, of {listing(names)}.",) * (len(names) > 1)
    return attrs.evolve(source, remarks=remarks + source.remarks)


def _spelled(cell: Any) -> Any:
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15 else cell


def _binary(path: Path, suffix: str) -> Source:
    try:
        stored = np.lib.format.open_memmap(path, "r") if suffix == ".npy" else pd.read_parquet(path)
    except (ValueError, NotImplementedError) as error:
        raise InputError(f"This is not a {suffix} file of plain values ({error}).") from None
    if isinstance(stored, pd.DataFrame):
        frame, names = stored, [str(name) for name in stored.columns]
        if not isinstance(frame.index, pd.RangeIndex):
            frame, names = frame.reset_index(allow_duplicates=True), [str(n or "") for n in frame.index.names] + names
    elif stored.ndim == 2 - bool(stored.dtype.names):
        frame, names = pd.DataFrame(stored, copy=False), list(stored.dtype.names or [""] * stored.shape[1])
    else:
        raise InputError(f"The array has the shape {stored.shape}, and a table has rows and columns.")
    frame = frame.set_axis(range(len(names)), axis=1).set_axis(pd.RangeIndex(1, len(frame) + 1, name="row"))
    return Source(names, lambda _: frame)
