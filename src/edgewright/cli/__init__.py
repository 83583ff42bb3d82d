"""The `edgewright` command."""

import io
import sys
from typing import Annotated

import typer

from edgewright.cli.check import check
from edgewright.cli.compare import compare
from edgewright.cli.demo import demo
from edgewright.cli.fit import fit
from edgewright.cli.listing import list_parts
from edgewright.errors import EdgewrightError

app = typer.Typer(
    help="Learn a sparse graph from a table of samples, even when some of them are bad.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"edgewright {version('edgewright')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass


app.command()(demo)
app.command()(fit)
app.command()(compare)
app.command("list")(list_parts)
app.command()(check)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Not every console can show Greek letters, or the user's column names.
        sys.stdout.reconfigure(errors="replace")
    try:
        app(prog_name="edgewright")
    except EdgewrightError as error:
        sys.exit(f"Error: {error}")
    except MemoryError as error:
        sys.exit(f"Error: The memory ran out. {error}")
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}")
