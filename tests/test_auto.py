import numpy as np
import pytest

import edgewright as ew
from edgewright.study import contamination, graphs

import reference as ref
from reference import f_score, relative_error

PROBLEMS = {"auto": lambda rng: graphs.signed(100, rng), "auto-laplacian": lambda rng: graphs.grid(10, rng)}


def problem(method, n=2000, seed=3):
    rng = np.random.default_rng(seed)
    truth = PROBLEMS[method](rng)
    return truth, ref.gaussian(truth, n, rng), rng


@pytest.mark.parametrize("method", PROBLEMS)
@pytest.mark.parametrize("kind", ["shift", "level", "cluster", "wide", "stuck"])
@pytest.mark.parametrize("share", [0.1, 0.3])
def test_bad_rows_cost_no_more_than_their_absence(method, kind, share):
    truth, clean, rng = problem(method)
    data, bad = getattr(contamination, kind)(clean, rng, share)
    fit, ideal = ew.fit(data, method), ew.fit(clean[~bad], method)
    assert f_score(fit.matrix, truth) >= f_score(ideal.matrix, truth) - 0.02
    assert relative_error(fit.matrix, truth) <= 1.25 * relative_error(ideal.matrix, truth)
    assert fit.outlier_rows[bad].all()
    assert fit.outlier_rows[~bad].mean() < 0.01


@pytest.mark.parametrize("method", PROBLEMS)
def test_heavy_tails_cost_little(method):
    truth, clean, rng = problem(method)
    heavy = ew.fit(contamination.heavy_tails(clean, rng, 3)[0], method)
    assert f_score(heavy.matrix, truth) >= f_score(ew.fit(clean, method).matrix, truth) - 0.03


@pytest.mark.parametrize(("n", "least_f", "most_error"), [(200, 0.72, 0.062), (1000, 0.99, 0.0042)])
def test_accuracy_on_signed_graphs(n, least_f, most_error):
    fits = [(ew.fit(data).matrix, truth) for truth, data, _ in (problem("auto", n, seed) for seed in range(8))]
    assert np.mean([f_score(*pair) for pair in fits]) >= least_f
    assert np.mean([relative_error(*pair) for pair in fits]) <= most_error


@pytest.mark.parametrize("family", [graphs.hub, graphs.chain, graphs.geometric, graphs.modular])
def test_other_graph_families_are_recovered(family, rng):
    truth = family(60, rng)
    data, bad = contamination.shift(ref.gaussian(truth, 3000, rng), rng, 0.1)
    fit, plain = ew.fit(data, "auto-laplacian"), ew.fit(data[~bad], "cgl", lambda1=0, solver="newton")
    assert f_score(fit.matrix, truth) > max(0.9, f_score(plain.matrix, truth))
    assert relative_error(fit.matrix, truth) < 0.005


def test_weights_of_very_different_sizes_are_all_found(rng):
    sizes = np.where(np.arange(64) < 32, 1, 1e-4)
    truth = ref.laplacian(-ref.off_diagonal(graphs.grid(8, rng) * np.minimum.outer(sizes, sizes)), 64)
    matrix = ew.fit(ref.gaussian(truth, 2000, rng), "auto-laplacian").matrix
    # Seen from the weak half, the strong half is a single point, so the edges between the two cannot be placed.
    for half in slice(32), slice(32, 64):
        assert f_score(matrix[half, half], truth[half, half]) > 0.97


@pytest.mark.parametrize("shape", [(25, 5), (300, 10), (1000, 100), (50, 100)])
def test_pure_noise_gives_almost_no_edges_and_few_outliers(shape, rng):
    fits = [ew.fit(rng.standard_normal(shape)) for _ in range(10)]
    assert sum(len(fit.edges) for fit in fits) <= 2
    assert np.mean([fit.outlier_rows.mean() for fit in fits]) < 0.01


def test_the_expected_share_of_false_edges_is_about_right(rng):
    truth = graphs.erdos_renyi(100, rng)
    fit = ew.fit(ref.gaussian(truth, 500, rng), "auto-laplacian")
    stated = float(fit.selection.remark.split()[1].rstrip("%")) / 100
    assert stated == pytest.approx(1 - ref.support(truth)[ref.support(fit.matrix)].mean(), abs=0.1)


@pytest.mark.parametrize("method", PROBLEMS)
def test_independent_of_units_and_order(method):
    _, clean, rng = problem(method, 300)
    data, _ = contamination.wide(clean, rng, 0.1)
    rows, columns = rng.permutation(300), rng.permutation(100)
    units = 10 ** rng.uniform(-6, 6, 100) if method == "auto" else np.full(100, 1e6)
    fit, other = ew.fit(data, method), ew.fit((data[np.ix_(rows, columns)] + 3) * units, method)
    expected = fit.matrix[np.ix_(columns, columns)]
    assert (ref.support(other.matrix) == ref.support(expected)).all()
    np.testing.assert_allclose(other.matrix * np.outer(units, units), expected, atol=1e-2)
    assert (other.outlier_rows == fit.outlier_rows[rows]).all()
    assert (ew.fit(data, method).matrix == fit.matrix).all()


def test_ten_shifted_rows_are_named_and_leave_the_clean_graph(rng):
    data = ref.chain(200, 20, rng)
    data[:10] += 10
    fit = ew.fit(data)
    assert fit.outlier_rows.nonzero()[0].tolist() == list(range(10))
    assert ref.edge_set(fit.edges) == ref.edge_set(ew.fit(data[10:]).edges)
    assert "10 of 200 rows" in fit.summary()


@pytest.mark.parametrize("method", PROBLEMS)
def test_ordinary_answers_are_not_outliers(method, rng):
    latent = ref.chain(400, 10, rng)
    rare = np.c_[latent, np.arange(400) < 2]
    tables = [
        np.r_[np.zeros((70, 3)), rng.standard_normal((30, 3))],
        latent > 0,
        latent > 1.8,
        np.clip(np.round(latent + 4.5), 1, 6),
        rng.integers(0, 2, (500, 3)),
        rare,
    ]
    for data in tables:
        fit = ew.fit(data, method)
        assert fit.converged
        assert fit.outlier_rows.mean() < 0.01
    assert not ew.fit(rare, method).outlier_rows[:2].any()


@pytest.mark.parametrize("p", [2, 3, 8])
def test_a_repeated_minority_of_continuous_rows_is_rejected(p, rng):
    fit = ew.fit(np.r_[np.zeros((30, p)), ref.chain(170, p, rng)])
    assert fit.outlier_rows[:30].all()
    assert fit.outlier_rows[30:].sum() <= 1


def test_rows_of_a_missing_value_code_in_a_survey_are_rejected(rng):
    data = np.clip(np.round(ref.chain(300, 8, rng) + 3.5), 1, 6)
    data[:9] = 99
    assert ew.fit(data).outlier_rows[:9].all()


def test_too_few_rows_says_so_and_rejects_none(rng):
    data = ref.chain(12, 4, rng)
    data[0] += 20
    with pytest.warns(UserWarning, match="too few"):
        fit = ew.fit(data)
    assert not fit.outlier_rows.any()
    assert "too few" in fit.summary()


def test_auto_works_from_a_covariance(rng):
    fit = ew.fit_covariance(ref.covariance(ref.chain(1000, 20, rng)), 1000)
    assert f_score(fit.matrix, ref.chain_precision(20)) > 0.95


def test_a_higher_threshold_keeps_fewer_edges(rng):
    data = ref.gaussian(graphs.signed(60, rng, 0.05), 100, rng)
    strict, usual = ew.fit(data, selector=ew.selectors.EdgeTests(0.99)), ew.fit(data)
    assert ref.edge_set(strict.edges) < ref.edge_set(usual.edges)


def test_accuracy_on_grids_with_few_rows():
    scores = []
    for truth, clean, rng in (problem("auto-laplacian", 500, seed) for seed in range(12)):
        matrix = ew.fit(contamination.shift(clean, rng, 0.1)[0], "auto-laplacian").matrix
        scores.append((f_score(matrix, truth), relative_error(matrix, truth)))
    assert np.mean(scores, axis=0)[0] >= 0.95
    assert np.mean(scores, axis=0)[1] <= 0.007


@pytest.mark.parametrize("seed", range(3))
def test_a_random_walk_gives_its_chain_in_any_order(seed):
    walk = np.random.default_rng(seed).standard_normal((200, 60)).cumsum(axis=1)
    for data in walk, walk[::-1, ::-1]:
        edges = ew.fit(data).edges
        assert (edges["target"] - edges["source"] == 1).sum() == 59
        assert len(edges) <= 1.1 * 59


def test_a_column_of_totals_is_named(rng):
    data = ref.chain(200, 6, rng)
    with pytest.warns(UserWarning, match="columns 0, 1, 2, 6 determine each other"):
        ew.fit(np.c_[data, data[:, :3].sum(axis=1)])
