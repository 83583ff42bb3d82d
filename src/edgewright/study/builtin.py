"""The built-in generators, contaminations and metrics, registered through the same hook as any plugin's."""

from typing import TYPE_CHECKING

from edgewright.registry.hooks import hookimpl
from edgewright.study import contamination, graphs, metrics, series

if TYPE_CHECKING:
    from edgewright.registry.names import Registry


@hookimpl
def edgewright_register(registry: "Registry") -> None:
    for add, module in (
        (registry.add_generator, graphs),
        (registry.add_generator, series),
        (registry.add_contamination, contamination),
        (registry.add_metric, metrics),
    ):
        for name in module.REGISTERED:
            add(name, getattr(module, name))
