"""`edgewright check`."""

import tempfile
import textwrap
from importlib.util import find_spec
from typing import Annotated

import typer

from edgewright.errors import SettingError


def check(
    names: Annotated[list[str], typer.Argument(help="A part, a method or a package from `edgewright list`.")],
) -> None:
    """Try the laws that a part's role promises."""
    if find_spec("hypothesis") is None:
        raise SettingError("This command needs hypothesis: pip install hypothesis")
    from hypothesis.configuration import set_hypothesis_home_dir

    # Hypothesis would otherwise leave a folder of caches wherever the command is run.
    with tempfile.TemporaryDirectory() as home:
        set_hypothesis_home_dir(home)
        results = _try_laws(names)
    print(f"\n{sum(results)} of {len(results)} laws hold.")
    if not all(results):
        raise typer.Exit(1)


def _try_laws(names: list[str]) -> list[bool]:
    from edgewright import testing

    try:
        subjects, results = testing.subjects(*names), []
    except testing.LawBroken as error:
        raise SettingError(str(error)) from None
    for subject in subjects:
        print(f"The {subject.role} {subject.name}", flush=True)
        for law in subject.laws:
            try:
                law.check(subject)
            except testing.LawBroken as error:
                print(f"  BROKEN  {law.name}\n{textwrap.indent(str(error), ' ' * 10)}", flush=True)
                results.append(False)
            else:
                print(f"  holds   {law.name}", flush=True)
                results.append(True)
    return results
