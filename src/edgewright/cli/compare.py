"""`edgewright compare`."""

from pathlib import Path
from typing import Annotated

import typer

from edgewright.cli import options


def compare(
    study: Annotated[Path, typer.Argument(help="A study in TOML.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results. The same command resumes.")],
    jobs: options.Jobs = -1,
    scheduler: options.Scheduler = None,
) -> None:
    """Compare methods on graphs with known answers, or on your own file."""
    from edgewright.study import runner

    try:
        comparison = runner.compare(study, out, jobs=jobs, scheduler=scheduler)
    except KeyboardInterrupt:
        typer.echo("Stopped. The finished fits are kept, and the same command resumes.", err=True)
        raise typer.Exit(130) from None
    print(comparison.to_markdown())
    results = comparison.results
    for (method, status), rows in results[results["reason"].notna()].groupby(["method", "status"], sort=False):
        print(f"{method}, {status} in {len(rows)} fit(s): {rows['reason'].iloc[0]}")
    for label, names in results.dropna(subset="at_edge").groupby("method", sort=False)["at_edge"]:
        print(f"{label!s} was tuned to the edge of its grid in {', '.join(sorted(set(' '.join(names).split())))}.")
    reused = f" {comparison.reused} fits came from an earlier run." if comparison.reused else ""
    print(f"Wrote results.csv, the summaries and the plots to {out}.{reused}")
    if results["seconds"].isna().all():
        raise typer.Exit(1)
