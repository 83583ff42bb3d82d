"""`edgewright list`."""

from edgewright.cli.display import print_table


def list_parts() -> None:
    """Show the methods and parts, and the package that each came from."""
    from edgewright.registry.names import OFF_SWITCH, ROLES, Entry, get_registry, plugins_are_off

    registry = get_registry()

    def usable_name(entry: Entry) -> str:
        return entry.name if registry.claims(entry.role, entry.name) == [entry] else f"{entry.package}:{entry.name}"

    for role in ROLES:
        print("Penalties" if role == "penalty" else f"{role.capitalize()}s")
        entries = sorted(registry.of(role), key=lambda entry: (entry.name, entry.package))
        print_table((usable_name(each), each.package, ", ".join(each.settings), each.description) for each in entries)
        print()
    for entry in registry.entries:
        if (name := usable_name(entry)) != entry.name:
            print(f"Another package has a {entry.role} called {entry.name}, so {entry.package}'s is named {name}.")
    for package, reason in registry.failures.items():
        print(f"The plugin {package} failed to load. {reason}")
    if plugins_are_off():
        print(f"Plugins are off, because {OFF_SWITCH} is set.")
