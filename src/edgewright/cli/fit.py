"""`edgewright fit`."""

from pathlib import Path
from typing import Annotated

import typer

from edgewright.api import run
from edgewright.cli.display import print_table, progress
from edgewright.core.errors import InputError, SettingError, listing
from edgewright.core.table import samples_table
from edgewright.planning import plan

_SHOWN_EDGES = 10


def fit(
    file: Annotated[Path, typer.Argument(help="A CSV file with samples in rows and nodes in columns.")],
    method: Annotated[str, typer.Option(help="A method from `edgewright list`.")] = "auto",
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A setting, such as lambda1=0.1 or solver=newton."),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The folder for edges.csv.")] = None,
) -> None:
    """Learn a graph from a file."""
    from edgewright.io.read import read_table
    from edgewright.io.write import write_csv

    recipe = plan(method, dict(map(_parse_setting, settings or [])), has_rows=True)
    target = out / "edges.csv" if out else None
    if target and target.exists() and target.samefile(file):
        raise SettingError(f"{target} is the input file. Choose another folder for --out.")
    try:
        reading = read_table(file)
        table = samples_table(reading.table, row_word="line")
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    if out:
        out.mkdir(parents=True, exist_ok=True)
    with progress(f"Fitting {method}"):
        (result,) = run(table, [recipe])

    print(f"{'File':<10} {file}" + ("" if reading.has_header else ", which has no header"))
    if reading.labels:
        print(f"{'Labels':<10} {listing(reading.labels)}, not used as nodes")
    if reading.totals:
        print(f"{'Totals':<10} on line {reading.totals}, not used as a sample")
    print(f"{'Method':<10} {method}\n{result.summary()}")
    if result.outlier_rows.any():
        print(f"\nOutliers on lines {listing(reading.table.index[result.outlier_rows].tolist(), 20)}")
    if len(result.edges):
        print("\nStrongest edges")
        print_table((a, b, f"{weight: .4g}") for a, b, weight in result.edges.head(_SHOWN_EDGES).to_numpy(object))
    if target:
        write_csv(result.edges, target)
    print(f"\nWrote {target}" if target else "\nAdd --out DIR to save all the edges.")
    if not result.converged:
        typer.echo("Warning: the fit has not converged. Try another solver or a stronger penalty.", err=True)
        raise typer.Exit(3)


def _parse_setting(text: str) -> tuple[str, object]:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise SettingError(f"--set takes KEY=VALUE, such as lambda1=0.1, not {text!r}.")
    try:
        return key, int(value) if value.isdigit() else float(value)
    except ValueError:
        return key, value
