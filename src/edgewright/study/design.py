"""A study's description, checked and expanded. Every mistake is reported with its key, before any work."""

import contextlib
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from edgewright.errors import SettingError, listing, unknown
from edgewright.recipes.composing import read_toml
from edgewright.registry.names import BUILT_IN, get_registry
from edgewright.settings import check_number
from edgewright.study.contestants import NEEDS, Contestant, contestants_of
from edgewright.study.draws import Call, Generated, Group, Observed, Scenario, spoil
from edgewright.study.grids import as_list, check_count, combinations
from edgewright.study.own_data import observed

MAX_CELLS = 10**9
_DEFAULTS = {"repeats": 10, "tuning_repeats": 3, "seed": 0, "time_limit": 600.0}
_KEYS = ("graphs", "samples", "samples_per_node", "contamination", "methods", "metrics", "baseline", *_DEFAULTS)
#: The columns of the results that are not metrics.
COLUMNS = (
    "graph",
    "nodes",
    "samples",
    "contamination",
    "repeat",
    "method",
    "tuning",
    "settings",
    "at_edge",
    "status",
    "reason",
)
MEASURES = ("residual", "seconds")


@attrs.frozen(eq=False, kw_only=True)
class Design:
    description: Mapping[str, Any]
    scenarios: tuple[Scenario, ...]
    contestants: tuple[Contestant, ...]
    metrics: Mapping[str, Callable[..., Any]]
    #: The metrics that the study names.
    named: list[str]
    #: The method that the others are paired with.
    baseline: str
    repeats: int
    tuning_repeats: int
    seed: int
    time_limit: float
    #: The files that the study reads.
    inputs: tuple[Path, ...]


def read_design(path: Path) -> Design:
    description = read_toml(path)
    with _at(path):
        design = design_of(description, path.parent)
    return attrs.evolve(design, inputs=(path, *design.inputs))


def design_of(description: Mapping[str, Any], folder: Path) -> Design:
    """Paths in the description are relative to the folder."""
    for key in description.keys() - _KEYS:
        raise unknown("key", key, _KEYS)
    numbers: dict[str, Any] = {key: description.get(key, default) for key, default in _DEFAULTS.items()}
    for key, value in numbers.items():
        check_number(
            key, value, high=1e7 if key == "time_limit" else math.inf, above=key != "seed", whole=key != "time_limit"
        )
    metrics, inputs = _metrics(description), list[Path]()

    def path_of(name: object) -> Path:
        if not isinstance(name, str | Path) or not (folder / name).is_file():
            raise SettingError(f"There is no file {str(folder / str(name))!r}.")
        inputs.append(folder / name)
        return inputs[-1]

    spoilers = _each(description, "contamination", _contaminations, ["none"])
    sizes = _each(description, "graphs", lambda item: _sized(item, description, path_of))
    blind = {name for name, need in NEEDS.items() if not all(need in source.provides for source, _, _ in sizes)}
    for name in _named(description):
        if name in NEEDS and not any(NEEDS[name] in source.provides for source, _, _ in sizes):
            raise SettingError(f"metrics: {name} needs {NEEDS[name]}.")
    contestants = _each(description, "methods", lambda item: contestants_of(item, metrics, blind, path_of))
    fits = sum(numbers["repeats"] + bool(c.goal) * numbers["tuning_repeats"] * len(c.candidates) for c in contestants)
    check_count(fits * len(sizes) * len(spoilers))
    scenarios = tuple(Scenario(source, nodes, n, spoiler) for source, nodes, n in sizes for spoiler in spoilers)
    labels = [each.label for each in contestants]
    for label, count in Counter(labels).items():
        if count > 1:
            raise SettingError(f"methods: {count} of them are called {label!r}. Give each a label.")
    for axes, count in Counter(tuple(each.axes.values()) for each in scenarios).items():
        if count > 1:
            raise SettingError(f"graphs, samples and contamination: the combination {axes} comes up {count} times.")
    if (baseline := description.get("baseline", labels[0])) not in labels:
        raise unknown("baseline", baseline, labels)
    return Design(
        description=description,
        scenarios=scenarios,
        contestants=tuple(contestants),
        metrics=metrics,
        named=_named(description),
        baseline=baseline,
        inputs=tuple(inputs),
        **numbers,
    )


@contextlib.contextmanager
def _at(key: object) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError) as error:
        raise SettingError(f"{key}: {error}") from None


def _each(description: Mapping[str, Any], key: str, expand: Callable[[Any], list[Any]], default: Any = ()) -> list[Any]:
    """Expand each entry of a list, of which there must be some."""
    if not (items := as_list(description.get(key, default))):
        raise SettingError(f"{key}: The study needs at least one.")
    expanded = []
    for number, item in enumerate(items, 1):
        with _at(f"{key}, entry {number}"):
            expanded += expand(item)
    return expanded


def _calls(role: str, item: Any) -> list[Call]:
    settings = dict(item) if isinstance(item, Mapping) else {"name": item}
    if "name" not in settings:
        raise SettingError(f"It needs the name of a {role}.")
    entry = get_registry().find(role, settings.pop("name"))
    entry.check_settings(settings)
    return [Call(entry.name, entry.factory, point) for point in combinations(settings)]


def _contaminations(item: Any) -> list[tuple[Call, ...]]:
    """An entry that is a list applies its kinds in turn."""
    sequences = list(itertools.product(*(_calls("contamination", each) for each in as_list(item))))
    rng = np.random.default_rng(0)
    for call in itertools.chain(*sequences):
        spoil(Group(rng.standard_normal((100, 10)), {}), call, rng)
    return sequences


def _sized(item: Any, description: Mapping[str, Any], path_of: Callable[[object], Path]) -> list[tuple[Any, ...]]:
    """Each source that an entry of `graphs` stands for, with its number of nodes, at each sample size."""
    if len(keys := [key for key in ("samples", "samples_per_node") if key in description]) > 1:
        raise SettingError("Give either samples or samples_per_node, not both.")
    sources: list[tuple[Generated | Observed, int]]
    if isinstance(item, Mapping) and "file" in item:
        sources = [(own := observed(item, path_of), own.tables[0].shape[1])]
        if not keys:
            return [(*sources[0], None)]
    elif not keys:
        raise SettingError("A generated graph needs the key samples or samples_per_node, at the top of the study.")
    else:
        generated = map(Generated, _calls("generator", item))
        sources = [(each, len(each.worlds(np.random.default_rng(0))[0].truth)) for each in generated]
    sized = []
    for (source, nodes), point in itertools.product(sources, combinations({keys[0]: description[keys[0]]})):
        check_number(keys[0], size := point[keys[0]], above=True, whole=keys[0] == "samples")
        samples = size if keys[0] == "samples" else round(size * nodes)
        most = source.most_samples if isinstance(source, Observed) else MAX_CELLS // nodes
        if not 2 <= samples <= most:
            raise SettingError(f"{keys[0]} = {size} asks for {samples:,} rows, and it can have 2 to {most:,}.")
        sized.append((source, nodes, samples))
    return sized


def _named(description: Mapping[str, Any]) -> list[str]:
    return [str(name).rpartition(":")[2].replace("-", "_") for name in as_list(description.get("metrics", []))]


def _metrics(description: Mapping[str, Any]) -> dict[str, Callable[..., Any]]:
    """The built-in ones, and then those that the study names."""
    registry = get_registry()
    entries = [entry for entry in registry.of("metric") if entry.package == BUILT_IN]
    if description.get("metrics"):
        entries += _each(description, "metrics", lambda name: [registry.find("metric", name)])
    metrics = {entry.name.replace("-", "_"): entry.factory for entry in reversed(entries)}
    if taken := metrics.keys() & {*COLUMNS, *MEASURES}:
        raise SettingError(f"metrics: The results already have the columns {listing(taken)}.")
    return {name: metrics[name] for name in (entry.name.replace("-", "_") for entry in entries)}
