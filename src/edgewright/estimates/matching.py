"""Finding a fit's nodes and rows in a table that is given afterwards, perhaps in another order."""

from collections.abc import Hashable, Iterator
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from edgewright.data.numbers import numbers, without_polars
from edgewright.data.samples import Origin
from edgewright.data.table import RowLabels, refuse_huge, row_labels
from edgewright.data.words import folded, place_of
from edgewright.errors import InputError, listing
from edgewright.numerics.arrays import Flags, Floats, Indices, Nodes

#: A value that went through a file or single precision is still the same value.
_SAME_VALUE = 1e-4
#: Rows are those that were fitted if this share of their marks agree. Those of yes/no answers often do by chance.
_MOST, _MARKED_DIGITS, _MARKS = 0.9, 1e4, 251


@attrs.frozen(eq=False)
class Matched:
    """A table's numbers for a fit's nodes."""

    given: Any
    values: Floats
    #: Where the nodes stand among the table's columns.
    places: list[int]

    @classmethod
    def of(cls, given: Any, nodes: Nodes, columns: Nodes) -> "Matched":
        """A frame is matched by name, and an array must have the fitted table's `columns`, or the nodes alone."""
        table = without_polars(given)
        if hasattr(table, "columns"):
            places = _places(list(table.columns), nodes)
            values, _, texts = numbers(table.iloc[:, places])
        else:
            values, names, texts = numbers(table)
            if len(names) not in (len(columns), len(nodes)):
                raise InputError(f"The table has {len(names)} columns, and the graph was fitted to {len(columns)}.")
            places = _places(list(columns if len(names) == len(columns) else nodes), nodes)
            values, texts = values[:, places], [k for k, place in enumerate(places) if place in texts]
        if texts:
            raise InputError(f"The table lacks numbers for the columns {listing(nodes[k] for k in texts)}.")
        refuse_huge(values, table, nodes)
        return cls(given, values, places)

    def flags(self, flags: Any) -> Flags:
        """Flags on the table's cells, for the nodes' columns. A frame of flags is matched by name and label."""
        table = without_polars(self.given)
        if hasattr(flags, "reindex") and hasattr(table, "reindex"):
            if not flags.index.equals(table.index):
                if not flags.index.is_unique or not table.index.isin(flags.index).all():
                    raise InputError("The flags must have one row for each of the table's labels.")
                flags = flags.loc[table.index]
            return np.asarray(flags.iloc[:, _places(list(flags.columns), tuple(table.columns[self.places]))], bool)
        if np.shape(flags) != np.shape(table):
            raise InputError(f"The cells' flags have the shape {np.shape(flags)}, and the table has {np.shape(table)}.")
        return np.asarray(flags, bool)[:, self.places]

    def find(self, rows: Indices, nodes: Indices, values: Floats, labels: RowLabels, n_rows: int) -> Flags:
        """Where some cells of the fitted table stand in this one. Each must still hold its value, or be a gap."""
        flags = np.zeros(self.values.shape, bool)
        for places in self._row_matches(labels, n_rows) if len(rows) else [rows]:
            here = places[rows] >= 0
            found = self.values[places[rows][here], nodes[here]]
            flags[:] = False
            flags[places[rows][here], nodes[here]] = True
            # The value of a row that seems to be absent must not turn up in another.
            strays = any(
                np.isin(self.values[~flags[:, node], node], values[~here & (nodes == node)]).any()
                for node in np.unique(nodes[~here])
            )
            if not strays and (np.isclose(found, values[here], _SAME_VALUE, 0) | np.isnan(found)).all():
                return flags
        raise InputError(
            "The cells that were set aside are not where this table's labels say, so its rows are not those that were "
            "fitted, or have changed. Pass the fitted rows with their index. For any other table, use fill."
        )

    def origin(self, labels: RowLabels, n_rows: int, marks: NDArray[np.int16] | None) -> Origin:
        """Rows that were fitted keep their positions, and any labels that this table lacks. Others follow on."""
        table, n = without_polars(self.given), len(self.values)
        others = np.setdiff1d(range(np.shape(table)[1]), self.places).tolist()
        own = (
            dict(row_labels(table, others)) if hasattr(table, "iloc") else {k: np.asarray(table)[:, k] for k in others}
        )
        leading = [] if marks is None else [np.where(np.arange(n_rows) < n, np.arange(n_rows), -1)]
        for places in *self._row_matches(labels, n_rows), *leading:
            fitted, here = np.flatnonzero(places >= 0), places[places >= 0]
            if marks is None or _agree(marks[fitted], marks_of(self.values[here, 0])):
                positions = np.arange(n)
                positions[here] = fitted
                lacking = [each for each in labels if place_of(each[0], tuple(own)) is None and len(here) == n]
                return Origin(positions, own | {name: values[positions] for name, values in lacking})
        return Origin(n_rows + np.arange(n), own)

    def _row_matches(self, labels: RowLabels, n_rows: int) -> Iterator[Indices]:
        """For each fitted row its place here, or −1: by its columns of labels, by its index, and by its position."""
        if hasattr(table := without_polars(self.given), "iloc"):
            import pandas as pd

            columns = [(values, table[name]) for name, values in labels if name in table.columns]
            levels = [values for name, values in labels if name not in table.columns] or [np.arange(n_rows)]
            index = [table.index.get_level_values(k) for k in range(table.index.nlevels)]
            indexed = list(zip(levels, index, strict=False))
            # The first level of a file's index is its line, which says nothing of a row in another file.
            for pairs in columns, indexed, indexed[1:]:
                if pairs:
                    fitted, own = (pd.MultiIndex.from_arrays(side) for side in zip(*pairs, strict=True))
                    if fitted.is_unique and own.is_unique and own.isin(fitted).all():
                        yield np.asarray(own.get_indexer(fitted))
        if len(self.values) == n_rows:
            yield np.arange(n_rows)


def marks_of(column: Floats) -> NDArray[np.int16]:
    """A byte of each value's first four digits, or −1 for a gap. It tells rows apart, and gives no value away."""
    digits = np.nan_to_num(np.frexp(column)[0]) * _MARKED_DIGITS
    return np.where(np.isnan(column), -1, digits.round() % _MARKS).astype(np.int16)


def _agree(marks: NDArray[np.int16], others: NDArray[np.int16]) -> bool:
    known = (marks >= 0) & (others >= 0)
    return bool(np.count_nonzero(known & (marks == others)) >= _MOST * known.sum())


def _places(names: list[Hashable], nodes: Nodes) -> list[int]:
    """Letter case counts only where it tells two names apart, as among groups."""
    exact, loose = {name: k for k, name in enumerate(names)}, {folded(name): k for k, name in enumerate(names)}
    if len(exact) < len(names) and (twice := [node for node in nodes if names.count(node) > 1]):
        raise InputError(f"Column names repeat: {listing(twice)}.")
    places = [exact.get(node, loose.get(folded(node), -1) if len(loose) == len(names) else -1) for node in nodes]
    claimed = {exact[node] for node in nodes if node in exact}
    if absent := [n for n, k in zip(nodes, places, strict=True) if k < 0 or (n not in exact and k in claimed)]:
        raise InputError(f"The table lacks numbers for the columns {listing(absent)}. Add them, empty if need be.")
    return places
