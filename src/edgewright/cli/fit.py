"""`edgewright fit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from edgewright.api import sample_tables
from edgewright.cli import options
from edgewright.cli.display import print_table, progress
from edgewright.core.errors import InputError, SettingError, listing
from edgewright.core.groups import split
from edgewright.core.run import run
from edgewright.planning import plan

if TYPE_CHECKING:
    from edgewright.io.read import Reading

_SHOWN_EDGES = 10


def fit(
    files: Annotated[
        list[Path], typer.Argument(help="A CSV file with samples in rows and nodes in columns, or one for each group.")
    ],
    method: options.MethodName = None,
    recipe: options.RecipeFile = None,
    model: options.ModelName = None,
    weighting: options.WeightingName = None,
    penalty: options.PenaltyName = None,
    solver: options.SolverName = None,
    selector: options.SelectorName = None,
    settings: options.Settings = None,
    groups: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column that names each row's group.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The folder for edges.csv.")] = None,
) -> None:
    """Learn a graph from a file, or related graphs from groups of rows."""
    import pandas as pd

    from edgewright.io.write import write_csv

    names = {"model": model, "weighting": weighting, "penalty": penalty, "solver": solver, "selector": selector}
    method, described = options.estimator(recipe, settings, method=method, **names)
    planned = plan(described, {}, has_rows=True)
    if groups and len(files) > 1:
        raise SettingError("Give either one file with --groups, or one file for each group.")
    targets = [out / "edges.csv", out / "edges_by_group.csv"] if out else []
    for target in targets:
        if target.exists() and any(map(target.samefile, files)):
            raise SettingError(f"{target} is the input file. Choose another folder for --out.")
    readings = [_read(file, groups) for file in files]
    try:
        parts = _parts(files, readings)
        tables = sample_tables(parts.get(None, parts), None, row_word="line")
    except InputError as error:
        raise InputError(f"{files[0]}: {error}" if len(files) == 1 else str(error)) from None
    if out:
        out.mkdir(parents=True, exist_ok=True)
    with progress(f"Fitting {method}"):
        (fits,) = run(tables, [planned])

    for file, reading in zip(files, readings, strict=True):
        _print_reading(file, reading)
    single = fits.get(None)
    print(f"{'Method':<10} {method}\n" + (single.summary() if single else f"\n{fits.summary()}"))
    for label, each in fits.items():
        if each.outlier_rows.any():
            lines = listing(parts[label].index[each.outlier_rows].tolist(), 20)
            print(f"\nOutliers{'' if single else f' in {label}'} on lines {lines}")
    edges = single.edges if single else fits.edges
    if len(edges):
        print("\nStrongest edges")
        rows = (
            [f"{c: .4g}" if isinstance(c, float) else c for c in row]
            for row in edges.head(_SHOWN_EDGES).to_numpy(object)
        )
        print_table(rows if single else [list(edges.columns), *rows])
    if targets and single:
        write_csv(edges, targets[0])
    elif targets:
        write_csv(pd.concat([each.edges.assign(group=str(label)) for label, each in fits.items()]), targets[0])
        write_csv(edges, targets[1])
    written = " and ".join(map(str, targets[: 1 if single else 2]))
    print(f"\nWrote {written}" if targets else "\nAdd --out DIR to save all the edges.")
    if not fits.converged:
        typer.echo("Warning: the fit has not converged. Try another solver or a stronger penalty.", err=True)
        raise typer.Exit(3)


def _read(file: Path, groups: str | None) -> "Reading":
    from edgewright.io.read import read_table

    try:
        return read_table(file, groups)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def _parts(files: list[Path], readings: list["Reading"]) -> dict[Any, Any]:
    """Each group's table by its label, which is None where there are no groups."""
    if len(files) == 1:
        table, labels = readings[0].table, readings[0].groups
        return {None: table} if labels is None else split(table, labels)
    names = [file.stem for file in files] if len({file.stem for file in files}) == len(files) else map(str, files)
    parts = {name: reading.table for name, reading in zip(names, readings, strict=True)}
    if len(parts) < len(files):
        raise InputError("The same file is given twice.")
    return parts


def _print_reading(file: Path, reading: "Reading") -> None:
    print(f"{'File':<10} {file}" + ("" if reading.has_header else ", which has no header"))
    if reading.labels:
        print(f"{'Labels':<10} {listing(reading.labels)}, not used as nodes")
    if reading.totals:
        print(f"{'Totals':<10} on line {reading.totals}, not used as a sample")
