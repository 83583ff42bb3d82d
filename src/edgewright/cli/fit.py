"""`edgewright fit`."""

import contextlib
import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from edgewright.cli import options
from edgewright.cli.display import progress
from edgewright.errors import SettingError


def _reading(what: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=what, metavar=metavar, rich_help_panel="The input")


def fit(
    files: Annotated[
        list[Path],
        typer.Argument(help="A table with a column for each node, or one for each group. - is the standard input."),
    ],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The folder for report.html and the tables.")] = None,
    groups: Annotated[str | None, _reading("The column that names each row's group.", metavar="COLUMN")] = None,
    columns: Annotated[
        list[str] | None, _reading("The only columns to use, such as 'a,b,gene*'.", metavar="NAMES")
    ] = None,
    drop: Annotated[list[str] | None, _reading("Columns to leave out.", metavar="NAMES")] = None,
    sheet: Annotated[str | None, _reading("A workbook's sheet; by default, the first table.", metavar="NAME")] = None,
    gap: Annotated[list[str] | None, _reading("What marks a gap, such as mq or -999.", metavar="MARKER")] = None,
    skip: Annotated[int | None, _reading("The lines above the header.", metavar="N")] = None,
    footer: Annotated[int | None, _reading("The last rows to leave out; 0 keeps even totals.", metavar="N")] = None,
    encoding: Annotated[str | None, _reading("The text's encoding, such as cp1251 or gbk.", metavar="NAME")] = None,
    separator: Annotated[str | None, _reading("What stands between cells, or tab or space.", metavar="MARK")] = None,
    long: Annotated[
        str | None, _reading("Each row holds one value, in these columns.", metavar="ID,NODE,VALUE")
    ] = None,
    header: Annotated[bool | None, _reading("Whether the first row holds names.", "--header/--no-header")] = None,
    decimal: Annotated[
        str | None, _reading("The decimal mark. The other then groups digits.", metavar=". or ,")
    ] = None,
    transpose: Annotated[bool | None, _reading("The nodes are in the rows.", "--transpose/--no-transpose")] = None,
    log: Annotated[bool, _reading("Take logarithms.", "--log")] = False,
    log_returns: Annotated[
        bool, _reading("Take the change in the logarithm from row to row.", "--log-returns")
    ] = False,
    covariance: Annotated[bool, _reading("The file is a covariance or correlation matrix.", "--covariance")] = False,
    samples: Annotated[list[int] | None, _reading("The rows behind it; repeat for each file.", metavar="N")] = None,
    method: options.MethodName = None,
    fdr: options.Fdr = None,
    covariates: options.Covariates = None,
    series: options.Series = None,
    sample_weight: options.SampleWeight = None,
    recipe: options.RecipeFile = None,
    model: options.ModelName = None,
    weighting: options.WeightingName = None,
    mean: options.MeanName = None,
    scatter: options.ScatterName = None,
    penalty: options.PenaltyName = None,
    solver: options.SolverName = None,
    selector: options.SelectorName = None,
    settings: options.Settings = None,
    bootstrap: Annotated[
        int | None, typer.Option(metavar="N", help="Test each edge's stability on N resamples.")
    ] = None,
    block: Annotated[
        int | None, typer.Option(metavar="ROWS", help="Resample runs of this length, in place of a guess.")
    ] = None,
    jobs: options.Jobs = -1,
    scheduler: options.Scheduler = None,
) -> None:
    """Learn a graph from a file, or related graphs from groups of rows."""
    from edgewright.cli.inputs import read_tables
    from edgewright.cli.printing import print_result
    from edgewright.fitting.planning import plan
    from edgewright.fitting.run import run
    from edgewright.inference.bootstrap import Resampling
    from edgewright.io.options import Options
    from edgewright.parallel import check_jobs, cluster

    names = {"model": model, "weighting": weighting, "penalty": penalty, "solver": solver, "selector": selector}
    method, described = options.estimator(recipe, settings, method=method, mean=mean, scatter=scatter, **names)
    given = {"fdr": fdr, "covariates": options.covariate_names(covariates), "series": series}
    sample_weight = sample_weight or described.get("sample_weight")
    described.pop("sample_weight", None)
    planned = plan(described, {name: value for name, value in given.items() if value is not None}, not covariance)
    check_jobs("--jobs", jobs)
    if covariance and (bootstrap or sample_weight):
        raise SettingError(
            f"--{'bootstrap resamples' if bootstrap else 'sample-weight weighs'} the rows, and a covariance has none."
        )
    if out:
        from edgewright.results.folder import output_folder, outputs, write_folder

        written = outputs(grouped=bool(groups) or len(files) > 1, resampled=bootstrap is not None)
        output_folder(out).check(written, [*files, *filter(None, [recipe])])
    chosen = {"groups": groups, "columns": columns, "drop": drop, "sheet": sheet, "gap": gap, "decimal": decimal}
    layout = {"skip": skip, "footer": footer, "encoding": encoding, "separator": separator, "header": header}
    shape = {"transpose": transpose, "long": long, "covariance": covariance, "log": log, "log_returns": log_returns}
    aside = {"labels": [*planned.mean.columns, *filter(None, [sample_weight])]}
    with progress("Reading"):
        tables, remarks, doubts = read_tables(
            files, Options.of(chosen | layout | shape | aside), samples, planned, sample_weight
        )
    for doubt in doubts:
        typer.echo(f"Warning: {doubt}", err=True)
    resampling = None if bootstrap is None else Resampling(tables, planned, bootstrap, block)

    with cluster(scheduler) if scheduler else contextlib.nullcontext():
        with progress(f"Fitting {method}"):
            (fits,) = run(tables, [planned])
        result = fits.unwrapped()
        stability = resampling.run(result, None if scheduler else jobs, progress=True) if resampling else None
    if out:
        title, command = ", ".join(file.name for file in files), shlex.join(["edgewright", *sys.argv[1:]])
        notes = [*remarks, *(stability.summary().splitlines() if stability else ())]
        write_folder(result, out, stability.edges if stability else None, title, notes, command)
    print_result(remarks, method, result, stability)
    print(
        f"\nOpen {out / 'report.html'}. The tables are beside it."
        if out
        else "\nAdd --out DIR for a picture and all the tables."
    )
    if fits.converged is False:
        typer.echo("Warning: the fit has not converged. Try another solver or a stronger penalty.", err=True)
        raise typer.Exit(3)
