import itertools

import attrs
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

import edgewright as ew
from edgewright import models, solvers, weightings
from edgewright.penalties import L1, MC, Fused, Group, JointLog, Tikhonov
from edgewright.study import contamination, graphs

import reference as ref
from reference import f_score


def shared(n_groups, n, rng, p=50, **settings):
    truths = graphs.shared(p, n_groups, rng, **{"edges": 3 * p // 2} | settings)
    return truths, {k: ref.gaussian(truth, n, rng) for k, truth in enumerate(truths)}


def mean_f(matrices, truths):
    matrices = [fit.matrix for fit in matrices.values()] if isinstance(matrices, dict) else matrices
    return np.mean([f_score(matrix, truth) for matrix, truth in zip(matrices, truths, strict=True)])


@pytest.mark.parametrize("penalty", [Group(0.7), Fused(0.7)], ids=repr)
@given(seed=ref.seeds, count=st.integers(1, 7), slope=st.floats(0, 1), nonnegative=st.booleans())
def test_no_nearby_point_beats_the_prox(penalty, seed, count, slope, nonnegative):
    rng = np.random.default_rng(seed)
    values = rng.normal(0, 2, (count, 1))
    found = penalty.prox(values, np.ones(1), lambda x: x - np.clip(x, -np.inf if nonnegative else -slope, slope))

    def objective(x):
        return ((x - values) ** 2).sum(axis=0) / 2 + slope * np.abs(x).sum(axis=0) + penalty.joint_value(x)

    # Moves of any set of entries together reach along every tie and every zero.
    moves = np.array(list(itertools.product([-1e-4, 0, 1e-4], repeat=count))).T
    others = found + np.c_[moves, 1e-4 * rng.standard_normal((count, 300))]
    assert objective(np.maximum(others, 0) if nonnegative else others).min() >= objective(found)[0] - 1e-12


@given(seed=ref.seeds)
def test_the_joint_log_slopes_match_finite_differences(seed):
    sizes, penalty = np.random.default_rng(seed).random((3, 4)), JointLog(0.3, 0.2)
    rise = penalty.joint_value(sizes + np.eye(3, 1) * 1e-7) - penalty.joint_value(sizes)
    np.testing.assert_allclose(rise / 1e-7, penalty.joint_slopes(sizes)[0], rtol=1e-5)


@pytest.mark.parametrize(("method", "name"), [("group-glasso", "GGL"), ("fused-glasso", "FGL")])
def test_the_convex_methods_match_gglasso(method, name, rng):
    admm = pytest.importorskip("gglasso.solver.admm_solver").ADMM_MGL
    scatters = {k: ref.covariance(rows) for k, rows in shared(4, 60, rng, p=12)[1].items()}
    start = np.array([np.eye(12)] * 4)
    expected = admm(np.array(list(scatters.values())), 0.08, 0.05, name, start, tol=1e-11, rtol=1e-11, max_iter=5000)
    fits = ew.fit_covariance(scatters, 60, method, lambda1=0.08, lambda2=0.05, tol=1e-8)
    np.testing.assert_allclose([fit.matrix for fit in fits.values()], expected[0]["Theta"], atol=1e-5)


def test_joint_laplacians_match_a_general_purpose_minimiser(rng):
    scatters = {k: ref.covariance(ref.gaussian(graphs.chain(4, rng), 40, rng)) for k in "ab"}
    costs = np.array([ref.laplacian_adjoint(scatter) for scatter in scatters.values()])

    def objective(x):
        weights = x.reshape(2, 6)
        logdets = sum(np.linalg.slogdet(ref.laplacian(w, 4) + 1 / 4)[1] for w in weights)
        return np.vdot(costs + 0.02, weights) + 0.1 * np.linalg.norm(weights, axis=0).sum() - logdets

    found = minimize(objective, np.ones(12), bounds=[(1e-9, None)] * 12, tol=1e-15).fun
    fits = ew.fit_covariance(scatters, 40, ew.Recipe(models.Laplacian(), penalty=L1(0.02) + Group(0.1)))
    ours = objective(np.array([-ref.off_diagonal(fit.matrix) for fit in fits.values()]))
    assert found - 1e-3 < ours <= found + 1e-8


@pytest.mark.parametrize("method", ["group-glasso", "fused-glasso", "jointly-sparse"])
def test_no_coupling_gives_separate_fits(method, rng):
    data = shared(3, 80, rng, p=10)[1]
    for label, fit in ew.fit(data, method, lambda1=0.1, lambda2=0, tol=1e-8).items():
        np.testing.assert_allclose(fit.matrix, ew.fit(data[label], "glasso", lambda1=0.1, tol=1e-8).matrix, atol=1e-6)


@pytest.mark.parametrize(("method", "strength"), [("group-glasso", 0.15), ("fused-glasso", 0.1)])
def test_one_group_is_a_glasso(method, strength, rng):
    data = ref.chain(80, 8, rng)
    fit = ew.fit(data, method, lambda1=0.1, lambda2=0.05, tol=1e-8)
    assert ref.precision_residual(fit.matrix, ref.covariance(data), strength) < 1e-7


@given(seed=ref.seeds, strength=st.floats(0.01, 0.2))
def test_the_jointly_sparse_objective_never_rises(seed, strength):
    scatters = [ref.covariance(rows) for rows in shared(3, 40, np.random.default_rng(seed), p=8)[1].values()]
    solved = []

    @attrs.frozen
    class Watched(solvers.Glasso):
        def solve(self, problem, start, tol):
            point = super().solve(problem, start, min(tol, 1e-9))
            solved.append(point.matrix())
            return point

    settings = {"lambda1": 0.01, "lambda2": strength, "epsilon": 0.1, "solver": Watched()}
    fits = ew.fit_covariance(dict(enumerate(scatters)), 40, "jointly-sparse", **settings)
    matrices, trace = solved[:3], []
    for step, matrix in enumerate(solved):
        matrices[step % 3] = matrix
        sizes = np.abs([ref.off_diagonal(each) for each in matrices]).sum(axis=0)
        fit = sum(np.vdot(s, m) - np.linalg.slogdet(m)[1] for s, m in zip(scatters, matrices, strict=True))
        trace.append(fit + 2 * (0.01 * sizes + strength * np.log1p(sizes / 0.1)).sum())
    assert trace[-1] < trace[0]
    assert np.diff(trace).max() < 1e-9
    slopes = 0.01 + strength / (0.1 + sum(np.abs(fit.matrix) for fit in fits.values()))
    assert max(ref.precision_residual(fits[k].matrix, scatters[k], slopes) for k in fits) < 1.01e-5


@pytest.mark.parametrize("model", [models.Precision(), models.Laplacian(), models.GeneralizedLaplacian()], ids=repr)
@pytest.mark.parametrize(
    "weighting",
    [weightings.Uniform(), weightings.Mahalanobis(), weightings.StudentT(), weightings.Cellwise()],
    ids=repr,
)
def test_any_weighting_and_model_goes_with_a_joint_penalty(model, weighting, rng):
    data = {
        k: contamination.gaps(contamination.wide(ref.chain(n, 8, rng), rng, 0.05)[0], rng, 0.05)[0]
        for k, n in [(0, 90), (1, 150)]
    }
    for penalty in L1(0.02) + Fused(0.05), MC(0.02, 0.3) + Group(0.05) + Tikhonov(0.01), JointLog(0.02, 0.1):
        fits = ew.fit(data, ew.Recipe(model, weighting, penalty), forbidden=[(0, 1)])
        assert fits.converged
        assert [(len(fit.sample_weights), fit.matrix[0, 1]) for fit in fits.values()] == [(90, 0), (150, 0)]


def test_robust_joint_estimation_recovers_what_outliers_ruin(rng):
    truths, clean = shared(3, 300, rng, p=20)
    data = {k: contamination.shift(rows, rng, 0.1)[0] for k, rows in clean.items()}
    robust = ew.methods.jointly_sparse().replace(weighting=weightings.Trimmed())
    assert mean_f(ew.fit(data, robust), truths) > 0.9 > mean_f(ew.fit(data, "jointly-sparse"), truths) + 0.1


def test_jointly_sparse_beats_group_and_fused_where_values_differ(rng):
    truths, data = shared(3, 100, rng)
    grid = np.geomspace(0.4, 0.02, 10)
    best = {
        method: max(
            mean_f(f, truths)
            for a in (0.01, 0.05, 0.1, 0.2)
            for f in ew.fit_path(data, method, "lambda2", grid, lambda1=a)
        )
        for method in ("group-glasso", "fused-glasso")
    }
    assert mean_f(ew.fit(data, "jointly-sparse", lambda2=0.04, epsilon=0.05), truths) > max(best.values())


def test_the_default_gains_from_shared_edges_and_loses_nothing_without_them(rng):
    for private, least_gain in (0.0, 0.15), (0.2, 0.05), (1.0, -0.005):
        gains = []
        for truths, data in (shared(3, 100, rng, private=private) for _ in range(4)):
            gains.append(mean_f(ew.fit(data), truths) - mean_f([ew.fit(rows).matrix for rows in data.values()], truths))
        assert np.mean(gains) > least_gain


@pytest.mark.parametrize("seed", range(10))
def test_a_noise_group_stays_nearly_empty(seed):
    rng = np.random.default_rng(seed)
    fits = ew.fit(
        {"chain": ref.chain(300, 10, rng), "again": ref.chain(300, 10, rng), "noise": rng.standard_normal((300, 10))}
    )
    assert f_score(fits["chain"].matrix, ref.chain_precision(10)) > 0.9
    assert len(fits["noise"].edges) <= 1


@pytest.mark.parametrize("selector", ["ebic", "cv", "stars"])
@pytest.mark.parametrize("method", ["group-glasso", "jointly-sparse"])
def test_selectors_work_on_joint_fits_in_any_units(method, selector, rng):
    data = {k: ref.chain(300, 12, rng) * np.logspace(-3, 3, 12) for k in "ab"}
    fits = ew.fit(data, method, selector=selector)
    assert mean_f(fits, [ref.chain_precision(12)] * 2) > 0.85
    assert (ew.fit(data, fits["a"].recipe)["b"].matrix == fits["b"].matrix).all()


@pytest.fixture
def frame(rng):
    table = pd.DataFrame(ref.chain(400, 4, rng), columns=list("abcd"), index=range(100, 500))
    table["site"] = ["north", "east"] * 200
    east = table["site"] == "east"
    others, noise = table.loc[east, ["a", "b", "c"]].assign(one=1.0), rng.standard_normal(200)
    table.loc[east, "d"] = noise - others @ np.linalg.lstsq(others, noise)[0]
    return table


def test_every_way_of_giving_groups_means_the_same(frame):
    numbers, labels = frame.drop(columns="site"), frame["site"]
    east = numbers[labels == "east"].iloc[:, ::-1].rename(columns=str.upper)
    expected = ew.fit(frame, groups="site")
    assert list(expected) == ["north", "east"]
    for fits in (
        ew.fit(numbers, groups=labels.iloc[::-1]),
        ew.fit(numbers.to_numpy(), groups=labels.tolist()),
        ew.fit({"north": numbers[labels == "north"], "east": east}),
    ):
        np.testing.assert_allclose(fits["east"].matrix, expected["east"].matrix)
    assert list(ew.fit(numbers, groups=pd.Categorical(labels, ["east", "unused", "north"]))) == ["east", "north"]


def test_the_edge_table_shows_shared_and_differing_edges(frame):
    fits = ew.fit(frame, groups="site")
    table = fits.edges.set_index(["source", "target"])
    assert list(table.columns) == ["n_groups", "north", "east"]
    assert table.loc[("a", "b"), "n_groups"] == 2
    assert table.loc[("c", "d")].tolist() == [1, fits["north"].edges.set_index("target").loc["d", "weight"], 0]


def test_the_bootstrap_resamples_within_groups(frame):
    edges = ew.bootstrap(frame, groups="site", resamples=20).edges.set_index(["group", "source", "target"])["frequency"]
    assert edges["north", "c", "d"] > 0.9 > 0.5 > edges.get(("east", "c", "d"), 0)


def test_bad_groups_are_named(frame):
    numbers = frame.drop(columns="site")
    for data, groups, message in [
        (frame.assign(site=["lone"] + ["rest"] * 399), "site", "group 'lone'.*1 row"),
        (frame.assign(site=frame["site"].mask(frame.index == 107)), "site", r"missing in the row\(s\) 107"),
        (numbers, ["x", "y"], "2 group labels for 400 rows"),
        (frame, "sight", "Did you mean 'site'"),
        ({"x": numbers, "y": numbers.rename(columns={"d": "e"})}, None, "group 'y'.*lacks 'd' and it adds 'e'"),
    ]:
        with pytest.raises(ew.EdgewrightError, match=message):
            ew.fit(data, groups=groups)
    with pytest.raises(ew.SettingError, match="group 'y'"):
        ew.fit_covariance({"x": np.eye(2), "y": np.eye(2)}, {"x": 10})
    with pytest.raises(ew.SettingError, match=r"one group at a time.*'proximal'"):
        ew.fit(frame, "group-glasso", groups="site", solver="glasso")


def test_a_column_that_is_constant_in_one_group_is_left_out_of_all(frame):
    frame.loc[frame["site"] == "east", "b"] = 1.0
    with pytest.warns(UserWarning, match="group 'east', 'b'"):
        fits = ew.fit(frame, groups="site")
    assert [fit.dropped for fit in fits.values()] == [["b"], ["b"]]
