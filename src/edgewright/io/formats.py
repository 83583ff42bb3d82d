"""Each kind of file as a grid of cells, through the library made for it."""

import csv
import importlib
import io
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pandas as pd

from edgewright.data.limits import check_size
from edgewright.errors import EdgewrightError, InputError, listing, unknown
from edgewright.io.choosing import named_in_full
from edgewright.io.delimited import delimited
from edgewright.io.options import Options
from edgewright.io.source import Doubt, Source
from edgewright.io.text import Text


def open_source(path: Path, options: Options) -> Source:
    reader = _READERS.get(path.suffix.lower())
    if options.sheet is not None and reader not in (_workbook, _matlab, _anndata):
        raise InputError("It is not a workbook, so it has no sheet to choose.")
    if reader is None:
        return delimited(Text.of_file(path, options.encoding), options)
    # A missing or forbidden file is the system's to report.
    path.open("rb").close()
    try:
        return reader(path, options)
    except (EdgewrightError, MemoryError):
        raise
    except Exception as error:  # Each library has errors of its own for a damaged file.
        reason = " ".join(str(error).split())
        raise InputError(f"This is not a {path.suffix} file of plain values that can be read ({reason}).") from None


def _workbook(path: Path, options: Options) -> Source:
    """A sheet goes the way of text, since people lay a table out in it with the same titles and notes."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    with CalamineWorkbook.from_path(path) as book:
        names = book.sheet_names
        visible = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        # A cover sheet has next to no numbers.
        for name in visible if options.sheet is None else [_named("sheet", options.sheet, names)]:
            rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            if sum(sum(type(cell) in (int, float) for cell in row) > 1 for row in rows[:200]) > 1:
                break
    csv.writer(text := io.StringIO(), delimiter="\t").writerows(map(_spelled, row) for row in rows)
    source = delimited(Text(text.getvalue().encode()), attrs.evolve(options, separator="\t", decimal=None))
    remarks = (f"The sheet is {name!r}, of {listing(names)} (--sheet).",) * (len(names) > 1)
    return attrs.evolve(source, remarks=remarks + source.remarks)


def _spelled(cell: Any) -> Any:
    if isinstance(cell, str):
        return " ".join(cell.splitlines())
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15 else cell


def _npy(path: Path, options: Options) -> Source:
    stored = np.lib.format.open_memmap(path, "r")
    if stored.ndim != 2 - bool(stored.dtype.names):
        raise InputError(f"The array has the shape {stored.shape}, and a table has rows and columns.")
    return _of_frame(pd.DataFrame(stored, columns=stored.dtype.names or [""] * stored.shape[1], copy=False))


def _matlab(path: Path, options: Options) -> Source:
    """The one matrix, named by the one list of as many names. A file of equally long vectors is a table too."""
    from scipy.io import loadmat, matlab

    if matlab.matfile_version(str(path))[0] > 1:
        raise InputError("It has MATLAB's format 7.3. Save it again with save(..., '-v7').")
    stored = {name: each for name, each in loadmat(path, squeeze_me=True).items() if isinstance(each, np.ndarray)}
    numeric = {name: each for name, each in stored.items() if each.dtype.kind in "biuf"}
    matrices = [name for name, each in numeric.items() if each.ndim == 2]
    vectors = {name: each for name, each in numeric.items() if each.ndim == 1}
    if not matrices and len({len(each) for each in vectors.values()}) == 1:
        return _of_frame(pd.DataFrame(vectors))
    if not matrices or (len(matrices) > 1 and options.sheet is None):
        found = f"the matrices {listing(matrices)}. Choose one with --sheet" if matrices else "no matrix of numbers"
        raise InputError(f"It holds {found}.")
    matrix = stored[name := _named("matrix", options.sheet or matrices[0], matrices)]
    shape = (matrix.shape[not options.transpose],)
    lists = [each for each in stored.values() if each.dtype.kind in "OU" and each.shape == shape]
    names = [str(each).strip() for each in lists[0]] if len(lists) == 1 else None
    frame = pd.DataFrame(matrix, names if options.transpose else None, [""] * matrix.shape[1])
    return _of_frame(
        frame.set_axis(names, axis=1) if names and not options.transpose else frame, f"The matrix is {name!r}."
    )


def _survey(path: Path, options: Options) -> Source:
    """SPSS and Stata. Their missing-value codes become gaps, and the codes of categories become their labels."""
    pyreadstat, stata = _extra("pyreadstat", "survey"), path.suffix.lower() == ".dta"
    frame, about = (pyreadstat.read_dta if stata else pyreadstat.read_sav)(str(path), encoding=options.encoding)
    labels = {name: about.variable_value_labels.get(name, {}) for name in frame}
    # The items of a rating scale share their labels, whatever level of measurement SPSS has given them.
    users = Counter(tuple(each.values()) for each in labels.values())
    own = [name for name, each in labels.items() if users[tuple(each.values())] == 1 and frame[name].nunique() > 2]
    coded = [name for name in own if frame[name].dropna().isin(list(labels[name])).all()]
    nominal = [name for name in coded if about.variable_measure[name] == "nominal"]
    nominal = [name for name in nominal if name.casefold() not in named_in_full(options)]
    remedy = "are labels. For a node, name it as in --columns '*,NAME'."
    doubtful = [name for name in nominal if name not in (options.groups, *options.drop, *options.long)]
    remarks = [Doubt(f"The codes of the nominal {listing(doubtful)} {remedy}")] * bool(doubtful)
    unclear = [name for name in coded if about.variable_measure[name] == "unknown"]
    source = _of_frame(frame, *remarks)

    def cells(texts: Collection[int]) -> pd.DataFrame:
        table = source.cells(texts)
        for k, name in enumerate(frame):
            if labels[name] and (k in texts or name in nominal):
                table[k] = _labelled(table[k], labels[name])
        return table

    return attrs.evolve(source, cells=cells, suspects={"their labelled codes may have no order": unclear})


def _labelled(codes: "pd.Series[Any]", labels: Mapping[Any, str]) -> "pd.Series[Any]":
    return codes.map(lambda code: labels.get(code) or str(_spelled(code)), na_action="ignore")


def _anndata(path: Path, options: Options) -> Source:
    """The genes are the nodes. The cells' names and their annotations in words label the rows."""
    stored = _extra("anndata", "anndata").read_h5ad(path)
    check_size(stored.n_obs, stored.n_vars, arrays=0, copies=2, most=np.inf)
    layer = None if options.sheet is None else _named("layer", options.sheet, list(stored.layers))
    # A category that is numbered, such as a cluster, is no node either.
    words = stored.obs.select_dtypes(["category", "object", "string"])
    grouping = [name for name in stored.obs.columns if name == options.groups and name not in words]
    source = _of_frame(pd.concat([words, stored.obs[grouping], stored.to_df(layer)], axis=1))
    return attrs.evolve(source, labels=range(1 + words.shape[1]))


def _of_frame(frame: pd.DataFrame, *remarks: str) -> Source:
    names = [str(name) for name in frame.columns]
    # What pandas keeps in its index is a label, whatever it holds.
    labels = [] if isinstance(frame.index, pd.RangeIndex) else [str(name or "") for name in frame.index.names]
    frame = frame.reset_index(drop=not labels, allow_duplicates=True)
    frame = frame.set_axis(range(frame.shape[1]), axis=1).set_axis(pd.RangeIndex(1, len(frame) + 1, name="row"))
    return Source(labels + names, lambda _: frame, remarks=remarks, labels=range(len(labels)))


def _named(kind: str, name: str, names: list[str]) -> str:
    for each in sorted(names, key=name.__ne__):
        if each.casefold() == name.casefold():
            return each
    raise unknown(kind, name, names)


def _extra(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(f"Reading it needs the extra edgewright[{extra}]: pip install {module}") from None


_READERS: dict[str, Callable[[Path, Options], Source]] = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), _workbook),
    **dict.fromkeys((".parquet", ".pq"), lambda path, _: _of_frame(pd.read_parquet(path))),
    **dict.fromkeys((".feather", ".arrow"), lambda path, _: _of_frame(pd.read_feather(path))),
    **dict.fromkeys((".sav", ".zsav", ".dta"), _survey),
    ".npy": _npy,
    ".mat": _matlab,
    ".h5ad": _anndata,
}
