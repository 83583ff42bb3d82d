"""`edgewright list`."""

from edgewright.cli.display import print_table
from edgewright.registry import ROLES, get_registry


def list_parts() -> None:
    """Show the methods and parts, and the package that each came from."""
    registry = get_registry()
    for role in ROLES:
        print("Penalties" if role == "penalty" else f"{role.capitalize()}s")
        entries = sorted(registry.of(role), key=lambda entry: (entry.name, entry.package))
        print_table((entry.name, entry.package, ", ".join(entry.settings), entry.description) for entry in entries)
        print()
    for package, reason in registry.failures.items():
        print(f"The plugin {package} failed to load. {reason}")
