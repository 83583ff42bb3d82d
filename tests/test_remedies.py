"""Every remedy that an error names is followed here, and must work. The readers' remedies are tested with them."""

import numpy as np
import pandas as pd
import pytest

import edgewright as ew
from edgewright.penalties import MC, Tikhonov
from edgewright.testing import Table

ROWS, FEW = Table(5, 200).values, Table(30, 10).values
TWINS, STUCK, COVARIANCE = np.c_[ROWS, ROWS[:, 0]], np.r_[np.zeros((70, 5)), ROWS[70:]], np.cov(ROWS.T)
ROUNDED = np.array([[1, 0.9, 0.9], [0.9, 1, 0.5], [0.9, 0.5, 1]])
CUT = [(0, k) for k in range(1, 5)]


def fit(data, *method, **settings):
    return lambda: ew.fit(data, *method, **settings)


def fit_covariance(matrix, *method, **settings):
    return lambda: ew.fit_covariance(matrix, 200, *method, **settings)


def clipped(matrix):
    values, vectors = np.linalg.eigh(matrix)
    return vectors * values.clip(0) @ vectors.T


CASES = {
    "a group of two rows": (
        fit({"a": ROWS, "b": ROWS[:2]}),
        {"group 'b' has 2 rows": fit({"a": ROWS}), "'glasso' with lambda1": fit(ROWS[:2], "glasso", lambda1=0.1)},
    ),
    "no strength to choose": (
        fit(ROWS, "auto-laplacian", selector="cv"),
        {"penalty='mc'": fit(ROWS, "auto-laplacian", selector="cv", penalty="mc")},
    ),
    "a given strength": (
        fit(ROWS, "glasso", lambda1=0.1, selector="cv"),
        {"leave that out": fit(ROWS, "glasso", selector="cv")},
    ),
    "twins under auto": (
        fit(TWINS),
        {"Drop one": fit(ROWS), "'glasso' with lambda1": fit(TWINS, "glasso", lambda1=0.1)},
    ),
    "twins in a search": (fit(TWINS, "pd-mc"), {"'cgl' with lambda1": fit(TWINS, "cgl", lambda1=0.1)}),
    "twins with no penalty": (
        fit(TWINS, "cgl", lambda1=0),
        {"an l1": fit(TWINS, "cgl", lambda1=0.1), "Tikhonov": fit(TWINS, "cgl", penalty=Tikhonov(0.1))},
    ),
    "a singular covariance": (
        fit(FEW, "glasso", lambda1=0),
        {"above 0": fit(FEW, "glasso", lambda1=0.1), "leave it out": fit(FEW, "glasso")},
    ),
    "growth without bound": (
        fit(FEW, "glasso", penalty=MC(0.01, 0.1)),
        {
            "Tikhonov": fit(FEW, "glasso", penalty=MC(0.01, 0.1) + Tikhonov(0.1)),
            "a stronger": fit(FEW, "glasso", penalty=MC(1.0, 0.1)),
            "an l1": fit(FEW, "glasso", lambda1=0.01),
            "fewer edges": fit(FEW, "glasso", penalty=MC(0.01, 0.1), allowed=CUT),
        },
    ),
    "a Laplacian cut in two": (
        fit(ROWS, "auto-laplacian", forbidden=CUT),
        {"Allow an edge": fit(ROWS, "auto-laplacian", forbidden=CUT[1:]), "precision": fit(ROWS, forbidden=CUT)},
    ),
    "collapse": (
        fit(STUCK, "gamma-lasso", lambda1=0.01, gamma=1.0),
        {
            "'auto'": fit(STUCK),
            "'auto-laplacian'": fit(STUCK, "auto-laplacian"),
            "a smaller gamma": fit(STUCK, "gamma-lasso", lambda1=0.01, gamma=0.01),
        },
    ),
    "a small nu": (
        fit(STUCK, "tlasso", lambda1=0.01, nu=1),
        {"nu above": fit(STUCK, "tlasso", lambda1=0.01, nu=8), "leave it out": fit(STUCK, "tlasso", lambda1=0.01)},
    ),
    "weights without rows": (
        fit_covariance(COVARIANCE, "tlasso"),
        {f"'{name}'": fit_covariance(COVARIANCE, name) for name in ("glasso", "cgl", "pd-mc", "auto")},
    ),
    "a covariance as samples": (fit(COVARIANCE), {"fit_covariance": fit_covariance(COVARIANCE)}),
    "samples as a covariance": (fit_covariance(ROWS), {"samples to fit": fit(ROWS)}),
    "an indefinite covariance": (
        fit_covariance(ROUNDED),
        {"clip the negative": fit_covariance(clipped(ROUNDED))},
    ),
    "a setting that would be lost": (
        fit(ROWS, "glasso", lambda1=0.1, penalty="mc"),
        {"penalty__NAME": fit(ROWS, "glasso", penalty="mc", penalty__strength=0.1)},
    ),
    "a solver that refuses": (
        fit(ROWS, "glasso", solver="qp"),
        {f"'{name}'": fit(ROWS, "glasso", lambda1=0.1, solver=name) for name in ("newton", "pd-mc", "proximal")},
    ),
    "a missing column": (
        lambda: ew.fit(pd.DataFrame(ROWS)).fill(pd.DataFrame(ROWS[:, :4])),
        {
            "Add them, empty": lambda: ew.fit(pd.DataFrame(ROWS)).fill(
                pd.DataFrame(ROWS[:, :4]).reindex(columns=range(5))
            )
        },
    ),
}


@pytest.mark.filterwarnings("ignore:.*rows are too few", "ignore:.*determine each other")
@pytest.mark.parametrize(("mistake", "remedies"), CASES.values(), ids=CASES)
def test_each_remedy_works(mistake, remedies):
    with pytest.raises(ew.EdgewrightError) as caught:
        mistake()
    for words, remedy in remedies.items():
        assert words in str(caught.value)
        assert getattr(remedy(), "converged", True)
