"""The columns that an option names."""

import fnmatch
from collections import Counter
from collections.abc import Hashable, Iterable

from edgewright.errors import InputError, listing, unknown
from edgewright.io.options import Options


def matches(names: list[str], pattern: str, kind: str = "column") -> list[int]:
    """An exact name, or else one in another letter case, or else wildcards, or else a list of these with commas."""
    folded = pattern.strip().casefold().replace("[", "[[]")
    exact = [k for k, name in enumerate(names) if name == pattern]
    if found := exact or [k for k, name in enumerate(names) if fnmatch.fnmatchcase(name.casefold(), folded)]:
        return found
    if "," in pattern:
        return [k for part in pattern.split(",") if part.strip() for k in matches(names, part, kind)]
    raise unknown(kind, pattern, names)


def chosen(names: list[str], options: Options, remarks: list[str], others: list[str] | None = None) -> list[int]:
    """What --columns and --drop leave. They may also name the `others`, along the table's other side."""
    kept, dropped = (
        {k for pattern in patterns for k in matches([*names, *(others or [])], pattern) if k < len(names)}
        for patterns in (options.columns, options.drop)
    )
    places = sorted((kept or set(range(len(names)))) - dropped)
    if len(places) < len(names):
        remarks.append(f"{len(places)} of its {len(names)} columns were chosen.")
    return places


def named_in_full(options: Options) -> set[str]:
    """The names, in lower case, that --columns or the like insists on reading as numbers."""
    return {
        name.strip().casefold() for names in (*options.columns, *options.labels) for name in (names, *names.split(","))
    }


def refuse_repeats(names: Iterable[Hashable], kind: str) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{kind} repeat: {listing(repeated)}.")
