"""Reading a list of known edges."""

import csv
import re
from pathlib import Path

from edgewright.errors import InputError, unknown
from edgewright.io.text import Text

_WEIGHT_NAMES = ("weight", "edge", "value", "present")
_ZERO = re.compile(r"(?i)[-+]?[0.,]*0[.,]?(e[-+]?\d+)?|false")


def read_edges(path: Path, nodes: list[str], encoding: str | None = None) -> list[tuple[int, int]]:
    """The pairs in the columns `source` and `target` of a text file, or else in its first two, as places in `nodes`."""
    place = {name.casefold(): k for k, name in enumerate(nodes)} | {name: k for k, name in enumerate(nodes)}
    try:
        with Text.of_file(path, encoding).open() as text:
            lines = text.readlines()
    except (InputError, UnicodeError) as error:
        raise InputError(f"{path}: {error}") from None
    separator = max(",;\t", key="".join(lines).count)
    rows = [
        (n, [c.strip() for c in row])
        for n, row in enumerate(csv.reader(lines, delimiter=separator), 1)
        if sum(map(bool, row)) > 1
    ]
    if not rows:
        raise InputError(f"{path}: There are no pairs of nodes in it.")
    header = [cell.casefold() for cell in rows[0][1]]
    ends = [header.index("source"), header.index("target")] if {"source", "target"} <= set(header) else [0, 1]
    headed = not any(header[k] in place for k in ends)
    weights = [k for k, name in enumerate(header) if name in _WEIGHT_NAMES] if headed else [2]
    pairs = []
    for line, row in rows[headed:]:
        if any(_ZERO.fullmatch(row[k]) for k in weights[:1] if k < len(row)):
            continue
        cells = [(row + [""] * len(header))[k].removeprefix("'") for k in ends]
        for cell in cells:
            if cell not in place and cell.casefold() not in place:
                raise InputError(f"{path}, line {line}: {unknown('node', cell, nodes)}")
        head, tail = (place[cell if cell in place else cell.casefold()] for cell in cells)
        pairs.append((head, tail))
    return pairs
