"""A fit on the terminal."""

from collections.abc import Sequence

import pandas as pd

from edgewright.cli.display import print_table
from edgewright.errors import listing
from edgewright.inference.bootstrap import Stability
from edgewright.results.fit import Fit
from edgewright.results.fits import Fits

_SHOWN_EDGES = 10


def print_result(remarks: Sequence[str], method: str, result: Fit | Fits, stability: Stability | None) -> None:
    grouped = isinstance(result, Fits)
    for remark in remarks:
        print(f"{'Read':<10} {remark}")
    print(f"{'Method':<10} {method}\n" + "\n" * grouped + result.summary())
    for label, fit in result.by_group().items():
        if len(rows := fit.outlier_row_table):
            places = f"{rows.columns[0]}s {listing(rows.iloc[:, 0].tolist(), 20)}"
            print(f"\nOutliers{f' in {label}' * grouped} on {places}")
    if stability:
        print(f"\n{stability.summary()}")
    _print_strongest("Strongest edges", result.edges)
    for label, fit in result.by_group().items():
        _print_strongest(f"Strongest lagged edges{f' in {label}' * grouped}", fit.lagged_edges)


def _print_strongest(title: str, edges: pd.DataFrame) -> None:
    if len(edges := edges.head(_SHOWN_EDGES)):
        print(f"\n{title}")
        cells = (
            [f"{cell: .4g}" if isinstance(cell, float) else cell for cell in row] for row in edges.to_numpy(object)
        )
        print_table([list(edges.columns), *cells])
