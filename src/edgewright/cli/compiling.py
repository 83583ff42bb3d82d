"""Saying why the first run is slow."""

import logging
from typing import Any

from numba.core import event


class _FirstCompile(event.Listener):  # type: ignore[misc]
    """Logs why the first run is slow. Loading a cached kernel is no such event."""

    said = False

    def on_start(self, _: Any) -> None:
        if not self.said:
            self.said = True
            message = "Compiling the numerical kernels, which takes some seconds and happens once"
            logging.getLogger("edgewright").info(message, extra={"slow": True})

    def on_end(self, _: Any) -> None:
        pass


_LISTENER = _FirstCompile()


def announcing_compilation() -> Any:
    return event.install_listener("numba:compile", _LISTENER)
