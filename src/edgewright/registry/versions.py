"""The versions that a stored result was made with."""

import platform

from edgewright.registry.names import RUN_TIME, get_registry


def versions() -> dict[str, str]:
    """Of Python, edgewright, its numerical libraries and every plugin."""
    from importlib.metadata import version

    plugins = sorted({entry.package for entry in get_registry().entries} - {RUN_TIME})
    return {"python": platform.python_version()} | {
        name: version(name) for name in (*plugins, "numpy", "scipy", "numba")
    }
