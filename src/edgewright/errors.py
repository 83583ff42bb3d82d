"""What edgewright raises. Every message names the cause and, where there is one, the remedy."""

import difflib
from collections.abc import Iterable


class EdgewrightError(ValueError):
    """The base of all errors that the caller can mend."""


class InputError(EdgewrightError):
    """The data cannot be used as given."""


class TooLargeError(InputError):
    """The table is past the limit on nodes, or its fit would not fit in memory."""


class SettingError(EdgewrightError):
    """A method, part or setting is unknown, out of range, or does not go with the others."""


class PartError(SettingError):
    """A part lacks a method, or one of its methods returned something unusable."""


class NoSolutionError(EdgewrightError):
    """The problem as posed has no finite answer."""


class IdenticalColumnsError(NoSolutionError):
    """Two columns carry the same information, so the edge between them is infinite."""

    def with_remedy(self, remedy: str) -> "IdenticalColumnsError":
        """The same cause, with another way out than dropping a column."""
        return IdenticalColumnsError(f"{str(self).rpartition(', or ')[0]}, or {remedy}.")


class CollapseError(NoSolutionError):
    """The sample weights fell on so few rows that the fit no longer describes the table."""


class WorkerError(EdgewrightError):
    """A worker process, or the cluster, was lost before the work was done."""


class ConvergenceWarning(UserWarning):
    """A fit stopped with its residual above the tolerance."""


def listing(names: Iterable[object], limit: int = 8) -> str:
    """Quote some names for a message."""
    quoted = [repr(name) for name in names]
    more = f" and {len(quoted) - limit} more" if len(quoted) > limit else ""
    return ", ".join(quoted[:limit]) + more


def unknown(kind: str, name: object, choices: Iterable[object]) -> SettingError:
    """The error for a name that is not among the choices."""
    choices = list(choices)
    folded = {str(choice).lower(): choice for choice in choices}
    close = difflib.get_close_matches(str(name).lower(), folded, n=1)
    hint = f" Did you mean {folded[close[0]]!r}?" if close else ""
    return SettingError(f"Unknown {kind} {name!r}.{hint} The choices are {listing(choices, 30) or 'none'}.")
