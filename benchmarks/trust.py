"""Whether the defaults' statements about their own errors are true, on every graph family and world."""

import functools
import warnings

import numpy as np
import pandas as pd

import edgewright as ew
from edgewright.study import World, contamination, graphs, series

from common import report

NODES, DRAWS = 100, 10
#: Besides edges of like sizes, some of all sizes, of which the prior can miss the smallest.
FAMILIES = {
    **{name: functools.partial(graphs.faint, pattern=name) for name in graphs.PATTERNS},
    "signed": graphs.signed,
    "all sizes": lambda nodes, rng: all_sizes(nodes, rng),
}
LAPLACIANS = {"grid": lambda nodes, rng: graphs.grid(round(nodes**0.5), rng), "erdos-renyi": graphs.erdos_renyi}
#: From the true matrix to a World.
WORLDS = {
    "clean": World,
    "bad rows": lambda truth: spoiled(truth, contamination.shift),
    "bad cells": lambda truth: spoiled(truth, contamination.cells),
    "gaps": lambda truth: spoiled(truth, functools.partial(contamination.gaps, share=0.2)),
    "heavy tails": lambda truth: spoiled(truth, functools.partial(contamination.heavy_tails, nu=5)),
    "series": lambda truth: series.driven(truth, series.PROCESSES["persistent"]),
    "subjects": lambda truth: series.panel(truth, 20, 0.5),
}


def spoiled(truth, spoil):
    return World(truth, lambda n, rng: spoil(World(truth).draw(n, rng), rng)[0])


def all_sizes(nodes, rng):
    upper = np.triu(graphs.signed(nodes, rng, 4 / nodes) * rng.exponential(size=(nodes, nodes)), 1)
    return upper + upper.T + (0.3 - np.linalg.eigvalsh(upper + upper.T)[0]) * np.eye(nodes)


def true_weights(fit, truth):
    spreads = np.sqrt(truth.diagonal()) if fit.recipe.model.weights_are_correlations else np.ones(len(truth))
    return -truth / np.outer(spreads, spreads)


def counts(fit, truth):
    """Sums over a fit's edges."""
    edges, correlations = fit.edges, fit.recipe.model.weights_are_correlations
    true = true_weights(fit, truth)[edges.source, edges.target]
    rows = fit.n_samples * (1 - fit.n_gaps / fit.outlier_cells.size) ** 2
    fisher = 2 * 1.96 * (1 - edges.weight**2) / np.sqrt(rows - 3) if correlations else np.nan
    return {
        "real": np.count_nonzero(np.triu(truth, 1)),
        "edges": len(edges),
        "false": np.sum(true == 0),
        "stated": np.sum(1 - edges.probability),
        "covered": np.sum((edges.low <= true) & (true <= edges.high)),
        "width": np.sum(((edges.high - edges.low) / fisher).to_numpy()),
    }


def trust(generator, world, n, rng, method="auto", nodes=NODES, draws=DRAWS, **settings):
    """Shares are pooled over the draws, since one draw may have no edges."""
    truths = (generator(nodes, rng) for _ in range(draws))
    total = pd.DataFrame(counts(ew.fit(world(t).table(n, rng), method, **settings), t) for t in truths).sum(
        skipna=False
    )
    shares = total[["stated", "false", "covered", "width"]] / (total.edges or np.nan)
    return {"edges": total.edges / draws, "F": 2 * (total.edges - total.false) / (total.edges + total.real), **shares}


def null_edges(world, n, rng, nodes=NODES, draws=DRAWS):
    return np.mean([ew.fit(world(np.eye(nodes)).table(n, rng)).n_edges for _ in range(draws)])


def bootstrap_coverage(truth, method, rng):
    stability = ew.bootstrap(World(truth).draw(300, rng), method, progress=False)
    true = true_weights(stability.fit, truth)[stability.edges.source, stability.edges.target]
    return np.mean(((stability.edges.low <= true) & (true <= stability.edges.high))[true != 0])


def table(rng):
    rows = []
    for name, world in WORLDS.items():
        for n in (NODES // 2, 2 * NODES, 10 * NODES, 100 * NODES) if name == "clean" else (2 * NODES, 10 * NODES):
            null = null_edges(world, n, rng)
            for family, generator in (FAMILIES | LAPLACIANS).items():
                method = "auto-laplacian" if family in LAPLACIANS else "auto"
                found = trust(generator, world, n, rng, method, fdr=0.1)
                rows.append(
                    {"world": name, "rows": n, "family": family, **found, "null": null if method == "auto" else np.nan}
                )
                print(*(f"{v:9.3f}" if isinstance(v, float) else f"{v:>12}" for v in rows[-1].values()), flush=True)
    return pd.DataFrame(rows)


def run(rng):
    warnings.simplefilter("ignore", UserWarning)
    print(
        *(f"{name:>12}" for name in ("world", "rows", "family")),
        *(f"{name:>9}" for name in ("edges", "F", "stated", "false", "covered", "width", "null")),
    )
    # A share of under a hundred edges in all is mostly chance.
    found = table(rng).query(f"edges * {DRAWS} >= 100")
    # A Laplacian with too few rows is a spanning tree, which fdr cannot thin.
    report("The highest false share", 100 * found.query(f"edges != {NODES - 1}").false.max(), "%", at_most=15)
    report("The most that it passes the stated one", 100 * (found.false - found.stated).max(), "points", at_most=5)
    report("The lowest coverage", 100 * found.covered.min(), "%", at_least=90)
    report("The widest intervals", found.width.max(), "Fisher's", at_most=1.2)
    report("The most edges on a null", found.null.max(), "edges", at_most=1)
    for family in "random", "hubs", "scale-free":
        report(f"Faint {family}, 200 rows, fdr=1", trust(FAMILIES[family], World, 200, rng, draws=40, fdr=1)["F"], "F")
    for family, method in ("band", "auto"), ("hubs", "auto"), ("band", "glasso"), ("grid", "auto-laplacian"):
        covered = [bootstrap_coverage((FAMILIES | LAPLACIANS)[family](25, rng), method, rng) for _ in range(4)]
        report(f"Bootstrap intervals of true edges, {family}, {method}", 100 * np.mean(covered), "%", at_least=90)
    noise = (np.cov(rng.standard_normal((200, NODES)).T) for _ in range(DRAWS))
    edges = [ew.fit_covariance(each, 200 / 0.75**2, fdr=1).n_edges for each in noise]
    report("Noise whose standard errors are a quarter too small, fdr=1", np.mean(edges), "edges", at_most=1)
