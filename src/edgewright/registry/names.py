"""Names for methods and parts, and the discovery of the packages that supply them."""

import functools
import importlib
import inspect
import os
import re
from collections.abc import Callable, Mapping
from typing import Any, cast

import attrs
import pluggy

from edgewright.core.mean import Mean
from edgewright.core.model import Model
from edgewright.core.penalty import Penalty
from edgewright.core.recipe import Recipe
from edgewright.core.scatter import Scatter
from edgewright.core.selector import Selector
from edgewright.core.solver import Solver
from edgewright.core.transform import Transform
from edgewright.core.weighting import Weighting
from edgewright.errors import PartError, SettingError, listing, unknown
from edgewright.registry import hooks

#: The roles of a recipe's parts, each with its base class.
PARTS: dict[str, type] = {
    "model": Model,
    "mean": Mean,
    "weighting": Weighting,
    "scatter": Scatter,
    "penalty": Penalty,
    "solver": Solver,
    "selector": Selector,
    "transform": Transform,
}
#: The roles of a study's functions. It passes them `rng` by name, and a table or a trial first.
STUDY_ROLES = ("generator", "contamination", "metric")
ROLES = ("method", *PARTS, *STUDY_ROLES)
BUILT_IN, RUN_TIME = "edgewright", "(run time)"
OFF_SWITCH = "EDGEWRIGHT_NO_PLUGINS"
_BUILT_IN_MODULES = ("edgewright.builtin", "edgewright.study.builtin")

Factory = Callable[..., Any]


@attrs.frozen(slots=False)
class Entry:
    role: str
    name: str
    factory: Factory
    package: str

    @property
    def description(self) -> str:
        return (inspect.getdoc(self.factory) or "").partition("\n")[0]

    @property
    def full_name(self) -> str:
        """A name that no package installed later can make ambiguous."""
        return self.name if self.package in (BUILT_IN, RUN_TIME) else f"{self.package}:{self.name}"

    @functools.cached_property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        named = list(inspect.signature(self.factory).parameters.items())[self.role in ("contamination", "metric") :]
        return {name: each for name, each in named if self.role not in STUDY_ROLES or name != "rng"}

    @property
    def settings(self) -> list[str]:
        return list(self.parameters)

    @functools.cached_property
    def default(self) -> Any:
        """The part with no settings given. Parts are frozen, so one serves all."""
        return self.build()

    def check_settings(self, names: Any, also: Any = ()) -> None:
        """Refuse a setting that the factory does not take, or the lack of one that it needs."""
        named = {k: each for k, each in self.parameters.items() if each.kind != each.VAR_KEYWORD}
        for name in names if len(named) == len(self.parameters) else ():
            if name not in named:
                raise unknown(f"setting of {self.name!r}:", name, dict.fromkeys([*named, *also]))
        if needed := [k for k, each in named.items() if each.default is each.empty and k not in names]:
            raise SettingError(f"The {self.role} {self.name!r} needs a value for {listing(needed)}.")

    def build(self, **settings: Any) -> Any:
        """The part, or the method's recipe."""
        self.check_settings(settings)
        if lacking := sorted(getattr(self.factory, "__abstractmethods__", ())):
            raise PartError(f"{self.factory.__name__}, the {self.role} {self.name!r}, lacks {listing(lacking)}.")
        made, base = self.factory(**settings), PARTS.get(self.role, Recipe)
        made = recipe_of(made) if self.role == "method" else made
        if not isinstance(made, base):
            raise PartError(f"The {self.role} {self.name!r} returned a {type(made).__name__}, not a {base.__name__}.")
        return made


@attrs.define
class Registry:
    """Everything that can be named, and the plugins that failed to load, each with its reason."""

    entries: list[Entry] = attrs.Factory(list)
    failures: dict[str, str] = attrs.Factory(dict)
    #: The package to which new entries are credited.
    package: str = RUN_TIME

    def add(self, role: str, name: str, factory: Factory) -> None:
        """A package that adds a name twice keeps the later one, as a notebook cell that is run again expects."""
        if not isinstance(name, str) or not re.fullmatch(r"\w[\w.-]*", name):
            raise SettingError(f"A {role}'s name is made of letters, digits and hyphens, unlike {name!r}.")
        if role == "method" and isinstance(recipe := recipe_of(factory), Recipe):
            factory = _constant(recipe)
        if not callable(factory):
            raise SettingError(f"Register the {role} {name!r} as a class or a function, not as {factory!r}.")
        if role in PARTS and isinstance(factory, type) and not issubclass(factory, PARTS[role]):
            raise SettingError(f"{factory.__name__} is not a {PARTS[role].__name__}, so it cannot be a {role}.")
        entry = Entry(role, _folded(name), factory, self.package)
        if self.package == RUN_TIME and any((e.name, e.package) == (entry.name, BUILT_IN) for e in self.of(role)):
            raise SettingError(f"The {role} {name!r} is built in. Choose another name.")
        self.entries = [e for e in self.entries if (e.role, e.name, e.package) != (role, entry.name, self.package)]
        self.entries.append(entry)

    add_method = functools.partialmethod(add, "method")
    add_model = functools.partialmethod(add, "model")
    add_mean = functools.partialmethod(add, "mean")
    add_scatter = functools.partialmethod(add, "scatter")
    add_weighting = functools.partialmethod(add, "weighting")
    add_penalty = functools.partialmethod(add, "penalty")
    add_solver = functools.partialmethod(add, "solver")
    add_selector = functools.partialmethod(add, "selector")
    add_transform = functools.partialmethod(add, "transform")
    add_generator = functools.partialmethod(add, "generator")
    add_contamination = functools.partialmethod(add, "contamination")
    add_metric = functools.partialmethod(add, "metric")

    def of(self, role: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.role == role]

    def claims(self, role: str, name: str) -> list[Entry]:
        """What `name` or `package:name` could mean. A built-in's bare name means the built-in alone."""
        package, _, bare = _folded(name).rpartition(":")
        found = [e for e in self.entries if e.name == bare and e.role == role and package in ("", _folded(e.package))]
        return [entry for entry in found if entry.package == BUILT_IN] or found

    def find(self, role: str, name: str) -> Entry:
        if not isinstance(name, str):
            raise SettingError(f"A {role} is named by a string, not by {name!r}.")
        if not (found := self.claims(role, name)):
            error = unknown(role, name, sorted({entry.name for entry in self.of(role)}))
            raise SettingError(f"{error}{self._why_absent(name)}")
        if len(found) > 1:
            choices = listing(sorted(f"{entry.package}:{entry.name}" for entry in found))
            raise SettingError(f"More than one package registers the {role} {name!r}. Name one of {choices}.")
        return found[0]

    def entry_of(self, part: object) -> Entry | None:
        """The entry that registers a part's class."""
        return next((entry for entry in self.entries if entry.factory is type(part)), None)

    def load(self, package: str, importer: Callable[[], object]) -> None:
        """Run one plugin's hook under its own guard, so that a broken plugin adds nothing and stops nothing."""
        own = Registry(package=package)
        manager = pluggy.PluginManager("edgewright")
        manager.add_hookspecs(hooks)
        try:
            manager.register(importer())
            manager.check_pending()
            if not manager.hook.edgewright_register.get_hookimpls():
                raise LookupError("it has no function edgewright_register marked with @edgewright.hookimpl")
            manager.hook.edgewright_register(registry=own)
        except (Exception, SystemExit) as error:
            self.failures[package] = f"{type(error).__name__}: {error}"
        else:
            self.entries += [entry for entry in own.entries if entry not in self.entries]

    def _why_absent(self, name: str) -> str:
        if plugins_are_off():
            return f" Plugins are off, because {OFF_SWITCH} is set."
        if self.failures:
            return f" The plugins {listing(self.failures)} failed to load, and `edgewright list` says why."
        return f" Is {name.rpartition(':')[0]} installed?" if ":" in name else ""


def recipe_of(method: Any) -> Any:
    """A selector that does all the fitting, as External does, stands for its own recipe."""
    return method.recipe() if isinstance(method, Selector) and hasattr(method, "recipe") else method


def _constant(recipe: Recipe) -> Factory:
    def method() -> Recipe:
        """A recipe with no settings of its own."""
        return recipe

    return method


def parts_of(recipe: Recipe) -> list[Any]:
    """The parts that a recipe holds as objects, with a penalty's terms taken singly."""
    held = [*recipe.penalty.terms, *(getattr(recipe, role) for role in PARTS if role != "penalty")]
    return [part for part in held if role_of(part)]


def role_of(part: object) -> str | None:
    return _role_of_class(cast(Any, type(part)))


@functools.lru_cache(1000)
def _role_of_class(kind: Any) -> str | None:
    return next((role for role, base in PARTS.items() if issubclass(kind, base)), None)


def plugins_are_off() -> bool:
    return os.environ.get(OFF_SWITCH, "") not in ("", "0")


def _folded(name: str) -> str:
    return name.strip().lower().replace("_", "-")


@functools.cache
def get_registry() -> Registry:
    """The built-ins, and every installed package with an entry point in the group `edgewright`."""
    from importlib.metadata import entry_points

    registry = Registry()
    for module in _BUILT_IN_MODULES:
        registry.load(BUILT_IN, functools.partial(importlib.import_module, module))
    for point in () if plugins_are_off() else entry_points(group="edgewright"):
        registry.load(point.dist.name if point.dist else point.name, point.load)
    return registry
