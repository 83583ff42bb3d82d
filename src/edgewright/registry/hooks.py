"""The one hook through which built-ins and plugins alike register."""

from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from edgewright.registry.names import Registry

hookimpl = pluggy.HookimplMarker("edgewright")
hookspec = pluggy.HookspecMarker("edgewright")


@hookspec
def edgewright_register(registry: "Registry") -> None:
    """Add methods and parts by name, with `registry.add_method(name, function)` and its like for each role.

    A method is a function from keyword settings to a Recipe, and a part is its class. A study's generators,
    contaminations and metrics are functions. The first line of the docstring is shown by `edgewright list`.
    The hook is called once, when a name is first looked up.
    """
