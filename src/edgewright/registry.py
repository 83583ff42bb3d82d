"""Names for methods and parts, and the discovery of the packages that supply them."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import attrs
import pluggy

from edgewright import builtin, hooks
from edgewright.core.errors import SettingError, listing, unknown

ROLES = ("method", "model", "weighting", "penalty", "solver", "selector")
Factory = Callable[..., Any]


@attrs.frozen
class Entry:
    role: str
    name: str
    factory: Factory
    package: str

    @property
    def description(self) -> str:
        return (inspect.getdoc(self.factory) or "").partition("\n")[0]

    @property
    def settings(self) -> list[str]:
        return list(inspect.signature(self.factory).parameters)


@attrs.define
class Registry:
    """Everything that can be named, and the plugins that failed to load, each with its reason."""

    entries: list[Entry] = attrs.Factory(list)
    failures: dict[str, str] = attrs.Factory(dict)
    #: The package to which new entries are credited.
    package: str = "(run time)"

    def add(self, role: str, name: str, factory: Factory) -> None:
        self.entries.append(Entry(role, name, factory, self.package))

    add_method = functools.partialmethod(add, "method")
    add_model = functools.partialmethod(add, "model")
    add_weighting = functools.partialmethod(add, "weighting")
    add_penalty = functools.partialmethod(add, "penalty")
    add_solver = functools.partialmethod(add, "solver")
    add_selector = functools.partialmethod(add, "selector")

    def of(self, role: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.role == role]

    def find(self, role: str, name: str) -> Entry:
        """Look up `name`, or `package:name` where two packages claim it."""
        found = [entry for entry in self.of(role) if name in (entry.name, f"{entry.package}:{entry.name}")]
        if not found:
            raise unknown(role, name, sorted({entry.name for entry in self.of(role)}))
        if len(found) > 1:
            choices = listing(sorted(f"{entry.package}:{entry.name}" for entry in found))
            raise SettingError(f"More than one package registers the {role} {name!r}. Name one of {choices}.")
        return found[0]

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
            self.entries += own.entries


@functools.cache
def get_registry() -> Registry:
    """The built-ins, and every installed package with an entry point in the group `edgewright`."""
    from importlib.metadata import entry_points

    registry = Registry()
    registry.load("edgewright", lambda: builtin)
    for point in entry_points(group="edgewright"):
        registry.load(point.dist.name if point.dist else point.name, point.load)
    return registry
