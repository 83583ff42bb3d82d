import numpy as np
import pandas as pd
import pytest

import edgewright as ew

import reference as ref

METHODS = ["glasso", "generalized-laplacian", "cgl", "pd-mc", "gamma-lasso", "auto", "auto-laplacian"]


@pytest.fixture
def frame(rng):
    return pd.DataFrame(ref.chain(300, 5, rng), columns=list("abcde"))


@pytest.mark.parametrize("method", METHODS)
def test_a_forbidden_edge_is_absent(method, frame):
    assert ew.fit(frame, method).matrix[1, 2] != 0
    fit = ew.fit(frame, method, forbidden=[("c", "b")])
    assert fit.matrix[1, 2] == 0
    assert fit.converged


@pytest.mark.parametrize("solver", ["glasso", "newton", "pd-mc"])
def test_a_penalty_per_edge_on_a_precision(solver, frame, rng):
    strengths = rng.uniform(0, 0.3, (5, 5))
    strengths += strengths.T
    strengths[0, 4] = strengths[4, 0] = 0
    fit = ew.fit(frame, "glasso", lambda1=strengths, solver=solver)
    assert ref.precision_residual(fit.matrix, ref.covariance(frame), strengths) < 1.01e-5


@pytest.mark.parametrize("solver", ["qp", "newton", "pd-mc"])
def test_a_penalty_per_edge_on_a_laplacian(solver, frame):
    fit = ew.fit(frame, "cgl", lambda1=0.2, multipliers={("b", "a"): 5}, unpenalised=[("a", "c")], solver=solver)
    strengths = np.array([1.0, 0, *[0.2] * 8])
    assert ref.laplacian_residual(fit.matrix, ref.covariance(frame), strengths) < 1.01e-5


def test_an_unpenalised_edge_is_kept(frame):
    assert ref.edge_set(ew.fit(frame, "glasso", lambda1=10, unpenalised=[("a", "e")]).edges) == {frozenset("ae")}
    assert frozenset("ae") in ref.edge_set(ew.fit(frame, unpenalised=[("a", "e")]).edges)


def test_a_known_tree_has_its_closed_form(frame):
    tree = [("a", "b"), ("b", "c"), ("b", "d"), ("d", "e")]
    fit = ew.fit(frame, "cgl", lambda1=0, allowed=tree, tol=1e-9)
    assert ref.edge_set(fit.edges) == set(map(frozenset, tree))
    for source, target, weight in fit.edges.to_numpy():
        assert weight == pytest.approx(1 / (frame[source] - frame[target]).var(ddof=0))


def test_a_known_graph_needs_few_rows(rng):
    data, known = ref.chain(5, 30, rng), ref.chain_precision(30) != 0
    fit = ew.fit(data, "glasso", lambda1=0, allowed=known, tol=1e-8)
    np.testing.assert_allclose(fit.covariance[known], ref.covariance(data)[known], atol=1e-6)
    assert not fit.matrix[~known].any()


def test_every_way_of_giving_edges_means_the_same(frame):
    frame.insert(1, "flat", 1.0)
    mask = pd.DataFrame(False, index=frame.columns, columns=frame.columns)
    mask.loc["a", "b"] = mask.loc["b", "a"] = mask.loc["flat", "c"] = mask.loc["c", "flat"] = True
    forms = [
        mask,
        mask.iloc[::-1, [3, 0, 2, 1, 5, 4]],
        mask.to_numpy(),
        mask.to_numpy().tolist(),
        {("b", "a")},
        pd.DataFrame({"source": ["a", "flat"], "target": ["b", "c"]}),
    ]
    expected = ew.fit(frame, "glasso", lambda1=0.05, forbidden=[("a", "b")]).matrix
    assert expected[0, 1] == 0
    for form in forms:
        assert (ew.fit(frame, "glasso", lambda1=0.05, forbidden=form).matrix == expected).all()


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"forbidden": [("a", "z")]}, "Unknown node 'z'"),
        ({"forbidden": [("a", "a")]}, "itself"),
        ({"forbidden": ("a", "b")}, "pairs of node names"),
        ({"forbidden": np.triu(np.ones((5, 5)))}, "not symmetric"),
        ({"allowed": np.ones((4, 4))}, "4 rows"),
        ({"multipliers": -np.ones((5, 5))}, "negative"),
        ({"multipliers": {("a", "b"): -1}}, "at least 0"),
    ],
)
def test_mistakes_are_named(rule, message, frame):
    with pytest.raises(ew.SettingError, match=message):
        ew.fit(frame, "glasso", lambda1=0.1, **rule)


@pytest.mark.parametrize("method", ["cgl", "pd-mc", "auto-laplacian"])
def test_forbidden_edges_that_disconnect_a_laplacian(method, frame):
    with pytest.raises(ew.NoSolutionError, match="cut off 'e'"):
        ew.fit(frame, method, forbidden=[("e", other) for other in "abcd"])


def test_multipliers_from_an_edge_list_and_pairs_from_an_iterator(frame):
    listed = pd.DataFrame({"source": ["a"], "target": ["b"], "weight": [9]})
    assert ew.fit(frame, "glasso", lambda1=0.2, multipliers=listed).matrix[0, 1] == 0
    with pytest.raises(ew.SettingError, match="a number for each edge"):
        ew.fit(frame, "glasso", lambda1=0.2, multipliers=[("a", "b")])
    fits = ew.fit_path(frame, "glasso", "lambda1", [0.2, 0.1], allowed=zip("ab", "bc", strict=True))
    assert [len(fit.edges) for fit in fits] == [2, 2]
