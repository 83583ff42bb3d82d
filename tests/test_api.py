import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import edgewright as ew
from edgewright import models, penalties, solvers, weightings

import reference as ref


def test_edges_are_partial_correlations_or_weights_by_falling_size(rng):
    frame = pd.DataFrame(ref.chain(300, 5, rng) * [1, -10, 3, 1, 0.1], columns=list("vwxyz"))
    for method in "auto", "cgl", "generalized-laplacian":
        fit = ew.fit(frame, method)
        spreads = np.sqrt(np.diag(fit.matrix)) if method == "auto" else np.ones(5)
        expected = pd.DataFrame(-fit.matrix / np.outer(spreads, spreads), fit.nodes, fit.nodes)
        assert list(fit.edges.columns) == ["source", "target", "weight"] + (method == "auto") * [
            "probability",
            "error",
            "low",
            "high",
        ]
        assert len(fit.edges) == ref.support(fit.matrix).sum()
        assert fit.edges["weight"].abs().is_monotonic_decreasing
        for source, target, weight, *_ in fit.edges.to_numpy():
            assert weight == pytest.approx(expected.loc[source, target])


def test_a_fit_from_rows_equals_one_from_their_covariance(rng):
    data = ref.chain(80, 6, rng) + 5
    fit = ew.fit(data, "glasso", lambda1=0.1, tol=1e-9)
    other = ew.fit_covariance(ref.covariance(data), 80, "glasso", lambda1=0.1, tol=1e-9)
    np.testing.assert_allclose(fit.matrix, other.matrix, atol=1e-7)
    np.testing.assert_allclose(fit.location, data.mean(axis=0))
    assert (pickle.loads(pickle.dumps(fit)).matrix == fit.matrix).all()


def test_the_fastest_solver_that_accepts_is_chosen(rng):
    data, penalty = ref.chain(80, 5, rng), penalties.MC(0.01, 0.3) + penalties.Tikhonov(0.001)
    for model, solver in (models.Laplacian(), solvers.Newton()), (models.Precision(), solvers.Glasso()):
        assert ew.fit(data, ew.Recipe(model, weightings.StudentT(nu=4), penalty)).recipe.solver == solver


@pytest.mark.parametrize(
    ("method", "setting", "values", "fixed"),
    [
        ("glasso", "lambda1", [0.5, 0.1, 0.01, 0.3], {}),
        ("cgl", "lambda1", [0.0, 0.1, 1.0], {}),
        ("gamma-lasso", "gamma", [0.01, 0.1, 0.3], {"lambda1": 0.05}),
        ("tlasso", "nu", [3, 10, 100], {"lambda1": 0.05}),
        ("glasso", "forbidden", [[(0, 1)], [(1, 2)]], {"lambda1": 0.05}),
        (
            ew.Recipe(models.Precision(), penalty=penalties.L1(0.1) + penalties.Tikhonov(1)),
            "penalty__strength",
            [1, 0],
            {},
        ),
    ],
)
def test_a_path_gives_the_same_fits_as_separate_calls(method, setting, values, fixed, rng):
    data = ref.chain(200, 8, rng)
    fits = ew.fit_path(data, method, setting, values, tol=1e-8, **fixed)
    assert not np.allclose(fits[0].matrix, fits[1].matrix)
    for fit, value in zip(fits, values, strict=True):
        np.testing.assert_allclose(
            fit.matrix, ew.fit(data, method, tol=1e-8, **fixed, **{setting: value}).matrix, atol=1e-5
        )


def test_a_path_starts_each_fit_from_the_last(rng):
    starts, ends = [], []

    class Watched(solvers.Glasso):
        def solve(self, problem, start, tol):
            starts.append(start)
            ends.append(super().solve(problem, start, tol))
            return ends[-1]

    ew.fit_path(ref.chain(100, 5, rng), "glasso", "lambda1", [0.3, 0.2, 0.1], solver=Watched())
    assert starts == [None, *ends[:2]]


@pytest.mark.parametrize(
    ("method", "settings", "message"),
    [
        ("glaso", {}, r"Did you mean 'glasso'.*'tlasso'"),
        ("glasso", {"alpha": 0.1}, r"'alpha'.*'lambda1'"),
        ("glasso", {"lambda1": -1}, "lambda1 must be a finite number at least 0"),
        ("gamma-pd-mc", {"lambda1": "big"}, "lambda1 must be"),
        ("gamma-pd-mc", {"gamma": np.nan}, "gamma must be"),
        ("pd-mc", {"eta": 0}, "eta must be a finite number above 0"),
        ("tlasso", {"nu": -2}, "nu must be"),
        ("glasso", {"tol": 0}, "tol must be"),
        ("glasso", {"solver": "admm"}, r"Unknown solver.*'newton'"),
        ("glasso", {"solver": "qp"}, r"QP cannot take Precision.*'glasso', 'newton', 'pd-mc'"),
        ("cgl", {"solver": "glasso"}, r"Glasso cannot take Laplacian.*'newton', 'pd-mc', 'proximal', 'qp'"),
        (ew.Recipe(models.Precision(), penalty=penalties.L1()), {"lambda1": 1}, "penalty__strength"),
        (0.1, {}, "a name or a Recipe"),
    ],
)
def test_mistakes_are_refused_before_the_data_are_touched(method, settings, message):
    with pytest.raises(ew.SettingError, match=message):
        ew.fit(None, method, **settings)


def test_other_refusals():
    with pytest.raises(ew.SettingError, match=r"Laplacian\(\), with the brackets"):
        ew.Recipe(models.Laplacian)
    with pytest.raises(ew.SettingError, match="weighs rows"):
        ew.fit_covariance(np.eye(3), 10, "gamma-lasso")
    with pytest.raises(ew.SettingError, match="n_samples"):
        ew.fit_covariance(np.eye(3), 0, "glasso")


def test_heavy_imports_wait_until_they_are_needed():
    code = "import sys, edgewright; print(*sorted({'numba', 'pandas', 'joblib', 'rich', 'sklearn'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"
