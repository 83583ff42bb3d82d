"""Tables in long form, where each row holds one sample's value at one node."""

import contextlib
import functools
import shlex
from typing import Any

import numpy as np
import pandas as pd

from edgewright.data.limits import check_size
from edgewright.errors import InputError
from edgewright.io.source import Doubt
from edgewright.numerics.arrays import Floats, Indices

#: A table with more columns than this is not taken for a long one.
_WIDEST = 8


def widened(keys: pd.DataFrame, nodes: "pd.Series[Any]", values: Floats) -> tuple[pd.DataFrame, Indices]:
    """A row for each sample that the keys name, at the line where it first appears, and each line's row."""
    word = keys.index.name
    for name, column in [*keys.items(), (nodes.name, nodes)]:
        if column.isna().any():
            raise InputError(
                f"The column {name!r} is empty at {word} {column.isna().idxmax()}, so its value has no place."
            )
    ranks = pd.DataFrame({k: _ranks(column) for k, (_, column) in enumerate(keys.items())})
    rows = ranks.groupby(list(ranks.columns)).ngroup().to_numpy(np.intp)
    columns, names = pd.factorize(nodes.astype(str))
    firsts = np.unique(rows, return_index=True)[1]
    if (repeats := pd.Series(rows * len(names) + columns).duplicated()).any():
        line = keys.index[int(repeats.argmax())]
        raise InputError(
            f"At {word} {line}, its sample has a second value for {nodes[line]!r}. "
            "Give --long every column that tells the samples apart, as in subject,day,item,value."
        )
    check_size(len(firsts), len(names), arrays=0, copies=2, most=np.inf)
    wide = np.full((len(firsts), len(names)), np.nan)
    wide[rows, columns] = values
    return pd.DataFrame(wide, keys.index[firsts], names), np.asarray(rows, np.intp)


def _ranks(column: "pd.Series[Any]") -> Indices:
    """Numbers and dates in their order, since the first node may lack some. Anything else in order of appearance."""
    codes, levels = pd.factorize(column)
    converters: list[Any] = [pd.to_numeric, functools.partial(pd.to_datetime, format="ISO8601", utc=True)]
    for convert in converters:
        with contextlib.suppress(ValueError, TypeError):
            return np.asarray(np.argsort(np.argsort(convert(levels), kind="stable"))[codes])
    return np.asarray(codes)


def point_out_long_form(table: pd.DataFrame, labels: pd.DataFrame, remarks: list[str]) -> None:
    """A table looks long if a label that repeats, and the samples' names, lay its rows out on a grid."""
    if not 3 <= table.shape[1] + labels.shape[1] <= _WIDEST or not table.shape[1]:
        return
    repeating = [name for name, column in labels.items() if column.iloc[:1000].duplicated().any()]
    keys = pd.concat([labels, table.iloc[:, :-1]], axis=1) if repeating or table.shape[1] == 1 else labels.iloc[:, :0]
    candidates = [name for name in keys.columns if table.shape[1] == 1 or name in repeating]
    for node in sorted(candidates, key=lambda name: (keys[name].dtype.kind != "O", keys[name].nunique())):
        others, levels = [name for name in keys.columns if name != node], keys[node].nunique()
        for sample in *([name] for name in others if name in labels or table.shape[1] == 2), others:
            if levels < 2 or table.shape[1] > 3 or keys.duplicated([*sample, node]).any():
                continue
            if (~keys.duplicated(sample)).sum() * max(levels / 2, 1.5) <= len(keys):
                option = shlex.quote(",".join(map(str, [*sample, node, table.columns[-1]])))
                hint = f"It looks like a table in long form. If {node!r} names the nodes, add --long {option}"
                if table.shape[1] == 1:
                    raise InputError(hint)
                remarks.append((Doubt if set(table.columns[:-1]) <= set(sample) else str)(f"{hint}."))
                return
