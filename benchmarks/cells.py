"""What bad cells and gaps cost the defaults, in accuracy and in time."""

from pathlib import Path

import numpy as np
import pandas as pd

import edgewright as ew
from edgewright.study import contamination

from common import f_score, problem, report, seconds

STOCKS = Path(__file__).parents[2] / "shared/data/sp500/prices.csv"


def measure(family, recipe, rng):
    truth, clean = problem(family, 100, 2000, rng)
    cells, bad = contamination.cells(clean, rng, 0.05)
    everything = contamination.gaps(contamination.shift(cells, rng, 0.1)[0], rng, 0.1)[0]
    tables = clean, cells, contamination.gaps(clean, rng, 0.1)[0], everything
    fits = [ew.fit(table, recipe) for table in tables]
    scores = np.array([f_score(fit.matrix, truth) for fit in fits])
    times = np.array([seconds(lambda table=table: ew.fit(table, recipe), 3) for table in tables])
    unchecked = seconds(lambda: ew.fit(clean, recipe.replace(weighting=ew.weightings.Trimmed())), 3)
    return (
        *(scores[0] - scores[1:]),
        *(times[1:] / times[0]),
        100 * fits[1].outlier_cells[bad].mean(),
        times[0] / unchecked,
    )


def run(rng):
    for family, recipe in ("Grid", ew.methods.auto_laplacian()), ("Signed", ew.methods.auto(fdr=1)):
        means = np.mean([measure(family, recipe, rng) for _ in range(6)], axis=0)
        for k, (case, loss) in enumerate(
            [("5% bad cells", 0.03), ("10% gaps", 0.03), ("both, and shifted rows", 0.05)]
        ):
            report(f"{family}, {case}", means[k], "F lost", at_most=loss)
            report(f"{family}, {case}", means[3 + k], "clean fits", at_most=5)
        report(f"{family}, bad cells found", means[6], "%", at_least=95)
        report(f"{family}, a clean table with the cell check", means[7], "fits without", at_most=1.3)
    if STOCKS.exists():
        returns = np.log(pd.read_csv(STOCKS)).diff().iloc[1:].to_numpy()
        cost = seconds(lambda: ew.fit(returns), 1) / seconds(lambda: np.cov(returns.T), 20)
        report("auto on the returns of 452 stocks", cost, "np.cov", at_most=1000)
