"""`edgewright demo`."""

from edgewright.cli.display import print_table, progress

_METHODS = {
    "pd-mc": "not robust",
    "gamma-pd-mc": "the paper's robust method",
    "auto-laplacian": "robust, and our default for a Laplacian",
}


def demo() -> None:
    """Recover a known graph from generated data with outliers."""
    import numpy as np

    from edgewright.api import fit
    from edgewright.models import Laplacian
    from edgewright.study import contamination, graphs, metrics

    rng = np.random.default_rng(0)
    with progress("Drawing a graph"):
        truth = graphs.grid(7, rng)
    data, bad = contamination.shift(Laplacian().sample(truth, 1000, rng), rng, share=0.1)
    print(
        f"A 7 x 7 grid with {np.count_nonzero(np.triu(truth, 1))} edges, and {len(data)} samples of which "
        f"{bad.sum()} are outliers. No method is given any setting.\n",
        flush=True,
    )
    rows: list[tuple[object, ...]] = [("Method", "Edges", "F-score", "Relative error", "Outliers found", "")]
    for method, remark in _METHODS.items():
        with progress(f"Fitting {method}"):
            result = fit(data, method)
        trial = metrics.Trial(result, truth)
        scores = metrics.f_score(trial), metrics.relative_error(trial)
        found = f"{(result.outlier_rows & bad).sum()} of {bad.sum()}"
        rows.append((method, len(result.edges), f"{scores[0]:.3f}", f"{scores[1]:.4f}", found, remark))
    print_table(rows)
    print("\nAn F-score of 1 and an error of 0 are perfect. For your own data: edgewright fit FILE.csv --out DIR")
