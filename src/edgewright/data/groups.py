"""Splitting a table into groups, and bringing the groups' columns into line."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any

import attrs
import numpy as np

from edgewright.data.beside import lined_up
from edgewright.data.numbers import without_polars
from edgewright.data.samples import keep_columns
from edgewright.data.table import Table
from edgewright.data.words import folded, name_row, place_of
from edgewright.errors import InputError, listing, unknown
from edgewright.numerics.arrays import Flags, Nodes


def split(data: Any, groups: Any) -> dict[Hashable, Any]:
    """The rows of each label, in a categorical's order or else that of first appearance."""
    data, members = memberships(data, groups)
    source = data.iloc if hasattr(data, "iloc") else np.asarray(data)
    return {label: source[rows] for label, rows in members.items()}


def memberships(data: Any, groups: Any) -> tuple[Any, dict[Hashable, Flags]]:
    """The table without any column that names the groups, and which rows each has."""
    import pandas as pd

    data = without_polars(data)
    if np.ndim(groups) == 0:
        if (place := place_of(groups, names := tuple(getattr(data, "columns", ())))) is None:
            raise unknown("column for the groups:", groups, names)
        data, groups = data.drop(columns=[names[place]]), data[names[place]]
    if np.ndim(groups) != 1:
        raise InputError("The group labels must be one column, not a table.")
    groups = lined_up(groups, data, "group labels")
    labels = pd.Series(groups.to_list() if hasattr(groups, "to_arrow") else groups).reset_index(drop=True)
    codes, found = pd.factorize(labels, sort=isinstance(labels.dtype, pd.CategoricalDtype))
    if (codes < 0).any():
        rows = [name_row(data, row) for row in np.flatnonzero(codes < 0)]
        raise InputError(f"The group label is missing in the {rows[0][0]}(s) {listing(label for _, label in rows)}.")
    return data, {label: codes == code for code, label in enumerate(found.tolist())}


def aligned(parts: Mapping[Hashable, Any], check: Callable[[Hashable, Any], Table]) -> dict[Hashable, Table]:
    """Check each group, and give all the first one's nodes: matched by name, whatever their order or letter case."""
    if not parts:
        raise InputError("There are no groups.")
    tables = {}
    for label, part in parts.items():
        try:
            tables[label] = check(label, part)
        except InputError as error:
            raise InputError(f"In the group {label!r}: {error}") from None
    (first_label, first), *_ = tables.items()
    tables = {label: _renamed(table, label, first.columns, first_label) for label, table in tables.items()}
    common = set.intersection(*(set(table.data.nodes) for table in tables.values()))
    nodes = tuple(node for node in first.columns if node in common)
    if len(nodes) < 2:
        raise InputError(f"Only {len(nodes)} column(s) vary in every group, and a graph needs at least 2.")
    unobserved_pairs = tuple(dict.fromkeys(pair for table in tables.values() for pair in table.unobserved_pairs))
    return {label: _narrowed(table, label, nodes, unobserved_pairs) for label, table in tables.items()}


def _renamed(table: Table, label: Hashable, columns: Nodes, first_label: Hashable) -> Table:
    spelling = {folded(name): name for name in columns}
    new = {name: name if name in columns else spelling.get(folded(name), name) for name in table.columns}
    lacking, extra = (
        [name for name in columns if name not in new.values()],
        [n for n in new.values() if n not in columns],
    )
    if lacking or len(new) != len(columns):
        faults = [f"it lacks {listing(lacking)}"] * bool(lacking) + [f"it adds {listing(extra)}"] * bool(extra)
        fault = " and ".join(faults) or "names repeat"
        raise InputError(f"The columns of the group {label!r} do not match those of {first_label!r}: {fault}.")
    data = attrs.evolve(table.data, nodes=tuple(new[node] for node in table.data.nodes))
    unobserved_pairs = tuple((new[a], new[b]) for a, b in table.unobserved_pairs)
    labels = tuple(new[name] for name in table.label_columns)
    return attrs.evolve(
        table, data=data, columns=tuple(new.values()), unobserved_pairs=unobserved_pairs, label_columns=labels
    )


def _narrowed(
    table: Table, label: Hashable, nodes: Nodes, unobserved_pairs: tuple[tuple[Hashable, Hashable], ...]
) -> Table:
    notes = tuple(f"In the group {label!r}: {note}" for note in table.notes)
    if table.dropped:
        notes += (f"In the group {label!r}, {listing(table.dropped)} are empty or constant, so no group has them.",)
    place = {node: k for k, node in enumerate(table.data.nodes)}
    data = keep_columns(table.data, np.array([place[node] for node in nodes]))
    return attrs.evolve(table, data=data, unobserved_pairs=unobserved_pairs, notes=notes)
