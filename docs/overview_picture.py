"""Draws docs/images/overview.png."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import edgewright as ew
from edgewright.study import contamination, graphs

rng = np.random.default_rng(0)
truth = graphs.grid(7, rng) + 0.2 * np.eye(49)
data = contamination.wide(ew.models.Precision().sample(truth, 2000, rng), rng, share=0.1)[0]
positions = np.column_stack(np.divmod(np.arange(49), 7))

figure = Figure(figsize=(9, 4.6), dpi=100, layout="constrained")
figure.suptitle("A grid of 84 edges, learned from 2,000 rows of which 10% are outliers")
fits = {"The graphical lasso, tuned by EBIC": ew.fit(data, "glasso"), "edgewright's default": ew.fit(data)}
for axes, (name, fit) in zip(figure.subplots(1, 2), fits.items(), strict=True):
    fit.plot(positions, "#495057", labels=False, ax=axes)
    real = np.count_nonzero(np.triu(fit.matrix * truth, 1))
    axes.set_title(f"{name}\n{real} real edges, {fit.n_edges - real} false", fontsize=10)
figure.savefig(Path(__file__).parent / "images/overview.png")
