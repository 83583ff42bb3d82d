"""A study's entry for the user's own file."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from edgewright.data.groups import split
from edgewright.data.table import row_labels
from edgewright.errors import SettingError, unknown
from edgewright.io.edge_list import read_edges
from edgewright.io.options import Options
from edgewright.io.read import read_table
from edgewright.numerics.arrays import Flags
from edgewright.settings import check_number
from edgewright.study.draws import Observed


def observed(item: Mapping[str, Any], path_of: Callable[[object], Path]) -> Observed:
    options = dict(item)
    path, edges, held_out = path_of(options.pop("file")), options.pop("edges", None), options.pop("held_out", 0.0)
    label = options.pop("label", path.name)
    check_number("held_out", held_out, high=0.9)
    if edges is None and not held_out:
        raise SettingError('To judge a fit it needs edges = "FILE.csv", or a share of rows such as held_out = 0.2.')
    weights, given = options.pop("sample_weight", None), Options.of(options)
    reading = read_table(path, attrs.evolve(given, labels=(*given.labels, *filter(None, [weights]))))
    if weights is not None and weights not in reading.table.index.names:
        raise unknown("column for sample_weight:", weights, reading.table.columns)
    tables = [reading.table] if reading.groups is None else list(split(reading.table, reading.groups).values())
    true_edges = (
        None if edges is None else _edge_flags(path_of(edges), list(reading.table.columns), options.get("encoding"))
    )
    # A row's position stands in for its line, and shows a series where rows were held out.
    labels = tuple(
        {str(k): v for k, v in (*row_labels(table, [])[1:], ("row", np.arange(len(table))))} for table in tables
    )
    return Observed(str(label), tuple(table.to_numpy(float) for table in tables), true_edges, held_out, labels, weights)


def _edge_flags(path: Path, nodes: list[str], encoding: str | None) -> Flags:
    flags = np.zeros((len(nodes),) * 2, bool)
    for head, tail in read_edges(path, nodes, encoding):
        flags[head, tail] = flags[tail, head] = True
    return flags
