"""The options that name an estimator."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

import typer

from edgewright.errors import SettingError

_PANEL = "The estimator"


def _named(what: str) -> Any:
    return typer.Option(metavar="NAME", help=what, rich_help_panel=_PANEL)


MethodName = Annotated[str | None, _named("A method from `edgewright list`; by default, auto.")]
ModelName = Annotated[str | None, _named("A model. Without --method, it starts a recipe of your own.")]
WeightingName = Annotated[str | None, _named("A weighting, in place of the method's.")]
Fdr = Annotated[
    float | None,
    typer.Option(
        metavar="SHARE", help="The highest expected share of false edges; 0.1 for auto.", rich_help_panel=_PANEL
    ),
]
Covariates = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAMES",
        help="The columns to adjust for, such as age,site, or none. For auto, the categories that repeat.",
        rich_help_panel=_PANEL,
    ),
]
Series = Annotated[
    bool | None,
    typer.Option(
        "--series/--no-series", help="Whether rows depend on earlier ones. auto finds out.", rich_help_panel=_PANEL
    ),
]
SampleWeight = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="The column of survey weights.", rich_help_panel=_PANEL)
]
MeanName = Annotated[str | None, _named("A mean, in place of a constant.")]
ScatterName = Annotated[str | None, _named("A scatter, in place of the weighted covariance.")]
PenaltyName = Annotated[str | None, _named("A penalty, or a sum such as mc+tikhonov.")]
SolverName = Annotated[str | None, _named("A solver.")]
SelectorName = Annotated[str | None, _named("A selector.")]
RecipeFile = Annotated[Path | None, typer.Option(metavar="FILE", help="A recipe in TOML.", rich_help_panel=_PANEL)]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="A setting, such as lambda1=0.1 or weighting.nu=4.", rich_help_panel=_PANEL
    ),
]
Jobs = Annotated[int, typer.Option(metavar="N", help="The number of workers.", show_default="one for each core")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")]


def estimator(recipe: Path | None, settings: list[str] | None, **names: str | None) -> tuple[str, dict[str, Any]]:
    """A title, and the recipe as plain data. Flags override the file."""
    from edgewright.recipes.composing import read_toml

    if recipe and names["method"]:
        raise SettingError("Give either --method or --recipe, not both.")
    data = read_toml(recipe) if recipe else {}
    data |= {key: name for key, name in names.items() if name} | dict(map(_parse_setting, settings or []))
    if not recipe and "model" not in data:
        data.setdefault("method", "auto")
    return str(recipe or data.get("method", "your own recipe")), data


def covariate_names(given: list[str] | None) -> list[str] | None:
    names = [name.strip() for each in given or () for name in each.split(",") if name.strip()]
    return None if not given else [] if names == ["none"] else names


def _parse_setting(text: str) -> tuple[str, object]:
    """A value is a number, anything else that TOML can write, or a bare word."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise SettingError(f"--set takes KEY=VALUE, such as lambda1=0.1, not {text!r}.")
    key = key.replace(".", "__")
    try:
        return key, int(value) if value.isdigit() else float(value)
    except ValueError:
        try:
            return key, tomllib.loads(f"value = {value.lower() if value in ('True', 'False') else value}")["value"]
        except tomllib.TOMLDecodeError:
            return key, value
