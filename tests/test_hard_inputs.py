import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edgewright as ew
from edgewright import models
from edgewright.penalties import MC, Tikhonov
from edgewright.study import contamination, graphs

import reference as ref


def contaminated_er(rng):
    return contamination.shift(ref.gaussian(graphs.erdos_renyi(100, rng), 1000, rng), rng, 0.1)[0]


HARD = {
    "collinear": (lambda rng: ref.factor(100, 30, 3, 0.05, rng), 0.01),
    "very collinear": (lambda rng: ref.factor(100, 30, 3, 0.001, rng), 1e-4),
    "ten rows": (lambda rng: rng.standard_normal((10, 50)), 0.005),
    "two rows": (lambda rng: rng.standard_normal((2, 5)), 0.01),
    "contaminated": (contaminated_er, 0.005),
    "mixed units": (lambda rng: ref.factor(500, 30, 3, 0.1, rng) * np.logspace(-3, 3, 30), 0.001),
    "large units, few rows": (lambda rng: 1e3 * rng.standard_normal((5, 10)), 0.01),
}


@pytest.mark.parametrize("name", HARD)
@pytest.mark.parametrize("method", ["glasso", "generalized-laplacian", "cgl"])
def test_valid_problems_converge(name, method, rng):
    make, strength = HARD[name]
    data = make(rng)
    fit = ew.fit(data, method, lambda1=strength)
    assert (fit.matrix == fit.matrix.T).all()
    if method == "cgl":
        assert fit.converged
    else:
        assert ref.precision_residual(fit.matrix, ref.covariance(data), strength, negative=method != "glasso") < 1.1e-5


@pytest.mark.parametrize("method", ["glasso", "generalized-laplacian", "cgl"])
@given(seed=ref.seeds, n=st.integers(2, 30), p=st.integers(2, 20), noise=st.floats(-4, 0), penalty=st.floats(-4, 0))
def test_random_valid_problems_converge(method, seed, n, p, noise, penalty):
    rng = np.random.default_rng(seed)
    data = ref.factor(n, p, 2, 10**noise, rng) * 10 ** rng.uniform(-1, 1, p)
    assert ew.fit(data, method, lambda1=10**penalty).converged


@pytest.mark.parametrize("unit", [1e-30, 1e-6, 1e6, 1e30])
@pytest.mark.parametrize("solver", ["newton", "qp", "pd-mc"])
def test_a_laplacian_keeps_its_digits_in_any_unit(unit, solver, rng):
    data = ref.chain(100, 8, rng)
    fit, scaled = (ew.fit(data * u, "cgl", lambda1=0.1 * u**2, solver=solver, tol=1e-9) for u in (1, unit))
    np.testing.assert_allclose(scaled.matrix * unit**2, fit.matrix, atol=1e-7)


@pytest.mark.parametrize("method", ["auto", "glasso", "cgl", "auto-laplacian"])
def test_covariance_is_the_inverse_and_both_are_exactly_symmetric(method, rng):
    fit = ew.fit(ref.chain(100, 7, rng) * np.arange(1, 8), method)
    np.testing.assert_allclose(fit.covariance, np.linalg.pinv(fit.matrix, 1e-12), rtol=1e-7, atol=1e-9)
    assert (fit.matrix == fit.matrix.T).all()
    assert (fit.covariance == fit.covariance.T).all()


def test_constant_and_empty_columns_are_left_out_and_named(rng):
    frame = pd.DataFrame(ref.chain(100, 3, rng), columns=list("abc"))
    wider = frame.assign(flat=0.1, empty=np.nan)[["a", "flat", "b", "empty", "c"]]
    fit = ew.fit(wider)
    assert (fit.nodes, fit.dropped) == (["a", "b", "c"], ["flat", "empty"])
    assert (fit.matrix == ew.fit(frame).matrix).all()
    assert fit.outlier_cells.shape == wider.shape
    assert "'flat', 'empty'" in fit.summary()
    assert ew.fit_covariance(wider.corr(), 100).dropped == ["flat", "empty"]


def test_identical_columns_give_a_finite_answer_or_name_both(rng):
    frame = pd.DataFrame(ref.chain(100, 4, rng), columns=list("abcd")).assign(twin=lambda table: table["b"] + 3)
    for method, settings in [
        ("glasso", {"lambda1": 0.1}),
        ("cgl", {"lambda1": 0.1}),
        ("pd-mc", {"lambda1": 0.1, "lambda2": 0.01}),
    ]:
        fit = ew.fit(frame, method, **settings)
        assert np.isfinite(fit.matrix).all()
        assert fit.converged
    for method, settings in [
        ("glasso", {"lambda1": 0}),
        ("cgl", {"lambda1": 0}),
        ("gamma-pd-mc", {}),
        ("glasso", {}),
        ("auto-laplacian", {}),
        ("auto", {}),
    ]:
        with pytest.raises(ew.NoSolutionError, match="'b' and 'twin'"):
            ew.fit(frame, method, **settings)


def test_problems_with_no_solution_say_why(rng):
    data = rng.standard_normal((6, 15))
    with pytest.raises(ew.NoSolutionError, match=r"singular.*penalty"):
        ew.fit(data, "glasso", lambda1=0)
    with pytest.raises(ew.NoSolutionError, match="without bound"):
        ew.fit(data, "glasso", lambda1=0, forbidden=[(0, 1)])
    with pytest.raises(ew.NoSolutionError, match="Tikhonov"):
        ew.fit(data, ew.Recipe(models.Precision(), penalty=MC(0.01, 0.5)))
    assert ew.fit(data, ew.Recipe(models.Precision(), penalty=MC(0.01, 0.5) + Tikhonov(0.01))).converged


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (np.ones((1, 3)), "1 row"),
        (np.empty((0, 3)), "0 row"),
        (np.arange(5.0)[:, None], "at least 2 columns"),
        (np.arange(5.0), "1 dimension"),
        ([[1, 2], [3]], "differ in length"),
        (np.ones((5, 3)), "empty or constant"),
        (pd.DataFrame({"a": [1, 2, 4], "b": [1, np.inf, 0]}, index=list("xyz")), "inf at row y, column 'b'"),
        (pd.DataFrame({"a": [1, 2, 4], "b": [1, "oops", 0]}), "'oops' at row 1, column 'b'"),
        (
            pd.DataFrame({"a": [1, 2], "when": pd.to_datetime(["2020", "2021"])}),
            "'when' are empty or constant, or labels",
        ),
        (pd.DataFrame([[1, 2], [3, 5], [0, 1]], columns=["a", "a"]), "repeat: 'a'"),
        (np.ones((3, 2)) * 1j, "complex"),
        (np.array([[1, 0.5, 0.2], [0.5, 1, 0.1], [0.2, 0.1, 1]]), "fit_covariance"),
        (np.zeros((2, 30_000)), "wrong way round"),
    ],
)
def test_bad_tables(data, message):
    with pytest.raises(ew.InputError, match=message):
        ew.fit(data, "glasso", lambda1=0.1)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[1, 0.9, -0.9], [0.9, 1, 0.9], [-0.9, 0.9, 1]], r"not positive semidefinite.*clip"),
        ([[1, 0.5], [0.1, 1]], r"not symmetric.*S \+ S.T"),
        ([[1, 0], [0, -1]], "negative"),
        ([[1, np.nan], [np.nan, 1]], "0 and 1 is nan"),
        ([[1, 0, 0], [0, 1, 0]], "square"),
    ],
)
def test_bad_covariances(matrix, message):
    with pytest.raises(ew.InputError, match=message):
        ew.fit_covariance(matrix, 50, "glasso", lambda1=0.1)


def test_the_input_is_never_changed_and_may_be_read_only(rng):
    data = ref.chain(60, 5, rng)
    for array, call in (data, ew.fit), (ref.covariance(data), lambda matrix: ew.fit_covariance(matrix, 60)):
        expected = call(array.copy()).matrix
        array.flags.writeable = False
        assert (call(array).matrix == expected).all()


@pytest.mark.parametrize("n", [30, 60, 200])
def test_of_two_equal_clusters_neither_is_the_outliers(n, rng):
    for _ in range(10):
        fit = ew.fit(0.1 * rng.standard_normal((n, 3)) + np.arange(n)[:, None] % 2)
        assert fit.outlier_rows.sum() <= 0.1 * n
