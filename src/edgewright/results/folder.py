"""All the files of a fit."""

import csv
import io
import json
import warnings
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from edgewright.errors import SettingError
from edgewright.estimates.estimate import Estimate
from edgewright.estimates.network import without_shrinkage
from edgewright.io.output_folder import OutputFolder, starts_with
from edgewright.io.write import as_text, write_csv, write_text
from edgewright.report.graph_files import write_graphml
from edgewright.report.page import page

if TYPE_CHECKING:
    from edgewright.results.fit import Fit
    from edgewright.results.sharing import Shareable

_ALWAYS = (
    *("report.html", "edges.csv", "matrix.csv", "nodes.csv", "outlier_rows.csv", "outlier_cells.csv"),
    *("graph.graphml", "fit.npz"),
)
#: The files that only some runs write, and how each starts.
_SOMETIMES = {"edges_by_group.csv": "source,target,n_groups,", "stability.csv": "source,target,weight,frequency,"}


def output_folder(path: Path) -> OutputFolder:
    return OutputFolder(
        path, "fit", (*_ALWAYS, *_SOMETIMES, "lagged_edges.csv", "unshrunken_*.csv", "extra_*.csv"), _unlisted
    )


def outputs(grouped: bool, resampled: bool) -> list[str]:
    return [*_ALWAYS, *["edges_by_group.csv"] * grouped, *["stability.csv"] * resampled]


def _unlisted(folder: Path) -> list[str]:
    """Version 0.1 wrote a saved fit of format 1, and a report that names the packages' versions as that does."""
    try:
        with np.load(folder / "fit.npz") as archive:
            header = json.loads(archive["header"].tobytes())
        report = (folder / "report.html").read_text("utf-8")
        if header["format"] != 1 or f"edgewright {header['versions']['edgewright']}" not in report:
            return []
    except Exception:  # Whatever it is, it is not ours.
        return []
    extra = (
        name for name, start in _SOMETIMES.items() for top in ("", "group,") if starts_with(folder / name, top + start)
    )
    # The saved fit was written last, so a later file has been changed. A copy of the folder takes a moment.
    latest = (folder / "fit.npz").stat().st_mtime + 1
    return [
        name for name in (*_ALWAYS, *extra) if (folder / name).exists() and (folder / name).stat().st_mtime <= latest
    ]


def write_folder(
    result: "Shareable",
    folder: Path,
    stability: pd.DataFrame | None = None,
    title: str = "Learned graph",
    remarks: Sequence[str] = (),
    command: str | None = None,
) -> None:
    """`remarks` say how the data were read, and `command` is the one that made the fit."""
    fits = result.by_group()
    with output_folder(folder).replacing() as draft:
        write_csv(_stacked(fits, lambda fit: fit.edges), draft / "edges.csv")
        write_csv(_stacked(fits, lambda fit: fit.node_measures), draft / "nodes.csv")
        write_csv(_stacked(fits, lambda fit: fit.outlier_row_table), draft / "outlier_rows.csv")
        write_csv(_stacked(fits, lambda fit: fit.outlier_cell_table), draft / "outlier_cells.csv")
        if None not in fits:
            write_csv(result.edges, draft / "edges_by_group.csv")
        if any(fit.is_series for fit in fits.values()):
            write_csv(_stacked(fits, lambda fit: fit.lagged_edges), draft / "lagged_edges.csv")
        if stability is not None:
            write_csv(stability, draft / "stability.csv")
        if refits := {label: refit for label, fit in fits.items() if (refit := without_shrinkage(fit))}:
            write_csv(_stacked(refits, lambda fit: fit.edges), draft / "unshrunken_edges.csv")
            write_csv(_stacked(refits, lambda fit: fit.node_measures), draft / "unshrunken_nodes.csv")
        for name in dict.fromkeys(name for fit in fits.values() for name in fit.extras):
            write_csv(_stacked(fits, partial(_extra, name)), draft / f"extra_{name}.csv")
        write_text(_matrices(fits), draft / "matrix.csv")
        write_graphml(fits, draft / "graph.graphml")
        (draft / "report.html").write_text(page(fits, stability, title, remarks, command), "utf-8")
        try:
            result.save(draft / "fit.npz")
        except SettingError as error:
            warnings.warn(f"There is no fit.npz. {error}", stacklevel=3)


def _stacked(fits: Mapping[Hashable, Estimate], table_of: Callable[[Estimate], pd.DataFrame]) -> pd.DataFrame:
    """The groups' tables, one below the other, with the group in a last column."""
    if None in fits:
        return table_of(fits[None])
    tables = [table_of(fit) for fit in fits.values()]
    stacked = pd.concat(tables, ignore_index=True)
    labels = np.repeat([str(label) for label in fits], [len(table) for table in tables])
    stacked.insert(stacked.shape[1], "group", labels, allow_duplicates=True)
    return stacked


def _extra(name: str, fit: Estimate) -> pd.DataFrame:
    extra = fit.extras.get(name, [])
    return extra.reset_index() if isinstance(extra, pd.DataFrame) else pd.DataFrame(np.atleast_1d(extra))


def _matrices(fits: Mapping[Hashable, "Fit"]) -> str:
    """Nearly every entry is 0, so only the others are formatted, which is many times faster than pandas."""
    writer, grouped = csv.writer(text := io.StringIO(), lineterminator="\n"), None not in fits
    writer.writerow(["", *map(as_text, next(iter(fits.values())).nodes), *["group"] * grouped])
    for label, fit in fits.items():
        for node, row in zip(fit.nodes, fit.matrix, strict=True):
            cells = [as_text(node), *["0"] * len(row), *[as_text(str(label))] * grouped]
            for k in np.flatnonzero(row).tolist():
                cells[k + 1] = float(row[k])
            writer.writerow(cells)
    return text.getvalue()
