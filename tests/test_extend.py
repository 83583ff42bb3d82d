"""What a stranger can build with `edgewright.extend`."""

import contextlib
import functools
import importlib
import io
import re
from pathlib import Path

import attrs
import numpy as np
import pandas as pd
import pytest
from gglasso.solver.single_admm_solver import ADMM_SGL
from scipy.linalg import block_diag, eigh
from scipy.stats import multivariate_normal

import edgewright as ew
from edgewright import extend, models, penalties, testing, weightings
from edgewright.study import World, graphs
from edgewright.testing import Table


class LatentLoss(extend.Loss):
    """The least tr S(Θ − L) − logdet(Θ − L) + μ tr L over L ⪰ 0."""

    @functools.lru_cache(1)  # noqa: B019
    def spectrum(self, point):
        values, vectors = eigh(self.scatter - self.model.mu * np.eye(len(self.scatter)), point.inverse)
        return values[values > 1], vectors[:, values > 1]

    def value(self, point):
        values = self.spectrum(point)[0] if point.feasible else np.ones(0)
        return super().value(point) - np.sum(values - 1 - np.log(values))

    def loadings(self, point):
        values, vectors = self.spectrum(point)
        return point.inverse @ vectors * np.sqrt(values - 1)

    def gradient(self, point, index):
        return super().gradient(point, index) - self.model.adjoint(self.loadings(point) @ self.loadings(point).T)[index]

    def precision(self, point):
        values, vectors = self.spectrum(point)
        return point.matrix() - vectors * (1 - 1 / values) @ vectors.T

    def extra_parameters(self, point):
        rank = len(self.spectrum(point)[0])
        return rank * point.n_nodes - rank * (rank - 1) / 2

    def results(self, point):
        return {"loadings": extend.PerNode(self.loadings(point), power=1), "strengths": self.spectrum(point)[0]}


@attrs.frozen
class Latent(models.Precision):
    mu: float = extend.setting(above=True, units=True, tunable=0.5)

    def loss(self, scatter):
        return LatentLoss(self, scatter)


def hidden_factor(rng, nodes=20):
    truth, loadings = graphs.signed(nodes, rng, 0.08), rng.uniform(1, 2, (nodes, 1))
    return World(truth, precision=np.linalg.inv(np.linalg.inv(truth) + loadings @ loadings.T))


def test_a_low_rank_model_reaches_gglassos_optimum_under_the_cores_check(rng):
    scatter = np.corrcoef(hidden_factor(rng).draw(500, rng).T)
    fit = ew.fit_covariance(scatter, 500, ew.Recipe(Latent(0.3), penalty=penalties.L1(0.05)), tol=1e-7)
    with contextlib.redirect_stdout(io.StringIO()):
        peer = ADMM_SGL(scatter, 0.05, np.eye(20), latent=True, mu1=0.3, tol=1e-10, rtol=1e-10, max_iter=9999)[0]
    assert fit.converged
    np.testing.assert_allclose(fit.matrix, peer["Theta"], atol=1e-4)
    marginal = fit.covariance + fit.extras["loadings"].to_numpy() @ fit.extras["loadings"].to_numpy().T
    np.testing.assert_allclose(np.linalg.inv(marginal), peer["Theta"] - peer["L"], atol=1e-4)


def test_it_is_robust_tunes_both_settings_and_keeps_its_factors(rng, registry, tmp_path):
    registry.add_model("latent", Latent)
    world = hidden_factor(rng)
    clean = pd.DataFrame(world.draw(1000, rng) * np.arange(1, 21)).add_prefix("x")
    rows = clean.mask(rng.random(clean.shape) < 0.02) + 300 * (np.arange(1000) < 30)[:, None]
    fit = ew.fit(rows, ew.Recipe(Latent(), weightings.Trimmed(), penalties.L1()))
    assert fit.converged
    assert fit.outlier_rows[:30].all()
    strongest = fit.extras["loadings"].iloc[:, -1].abs() / np.arange(1, 21)
    assert strongest.between(0.7, 2.2).all()
    assert ((fit.matrix != 0) != (world.truth != 0)).sum() / 2 <= 4
    marginal = fit.covariance + fit.extras["loadings"] @ fit.extras["loadings"].T
    np.testing.assert_allclose(fit.score(clean), multivariate_normal(fit.location, marginal).logpdf(clean))
    np.testing.assert_allclose(ew.fit(rows, fit.recipe).matrix, fit.matrix)

    fit.write(tmp_path)
    loaded = ew.load(tmp_path)
    pd.testing.assert_frame_equal(loaded.extras["loadings"], fit.extras["loadings"])
    np.testing.assert_array_equal(loaded.score(clean), fit.score(clean))
    np.testing.assert_allclose(pd.read_csv(tmp_path / "extra_loadings.csv", index_col="node"), fit.extras["loadings"])
    ew.fit(clean).write(tmp_path)
    assert not list(tmp_path.glob("extra_*"))
    assert ew.bootstrap(rows, fit.recipe, resamples=3).failures == {}


def test_it_takes_a_joint_penalty_and_wins_its_study(rng, registry):
    groups = {k: hidden_factor(np.random.default_rng(0), 8).draw(200, rng) for k in range(2)}
    assert ew.fit(groups, ew.Recipe(Latent(0.5), penalty=penalties.L1(0.05) + penalties.Group(0.05))).converged
    registry.add_generator("hidden-factor", hidden_factor)
    registry.add_method("latent", lambda: ew.Recipe(Latent(), penalty=penalties.L1()))
    study = {"graphs": ["hidden-factor"], "samples": 1000, "methods": ["latent", "glasso"], "repeats": 2}
    results = ew.compare(study, jobs=1, progress=False).results
    scores = results.groupby("method").f_score.mean()
    assert set(results.status) == {"ok"}
    assert scores["latent"] > 0.8 > 0.5 > scores["glasso"]


def test_the_kit_checks_a_loss_and_a_solver_that_ignores_it_is_refused():
    @attrs.frozen
    class Wrong(Latent):
        def loss(self, scatter):
            return type("Loss", (LatentLoss,), {"gradient": extend.Loss.gradient})(self, scatter)

    testing.check(Latent(0.3))
    with pytest.raises(testing.LawBroken, match="loss-gradient"):
        testing.check(Wrong(0.3))
    with pytest.raises(ew.SettingError, match=r"a loss of its own.*'newton'"):
        ew.fit(Table(3, 60).values, "glasso", model=Latent(0.3))


@attrs.frozen
class TwoComponents(models.Laplacian):
    """The first three nodes and the others each have their own level."""

    ignores_level = False

    def null_space(self, n_nodes):
        return block_diag(np.ones((3, 1)) / 3**0.5, np.ones((n_nodes - 3, 1)) / (n_nodes - 3) ** 0.5)

    def start(self, problem):
        return 1.0 * problem.cost.allowed

    def check_solvable(self, problem):
        pass


def test_a_null_space_of_two_dimensions_gives_the_two_separate_fits(rng):
    rows = Table(7, 300, gaps=20).values + np.repeat(9 * rng.standard_normal((300, 2)), [3, 4], axis=1)
    across = [(i, j) for i in range(3) for j in range(3, 7)]
    fit = ew.fit(rows, ew.Recipe(TwoComponents()), forbidden=across, tol=1e-8)
    pieces = np.split(rows, [3], axis=1)
    parts = [ew.fit(each, "cgl", lambda1=0, tol=1e-8) for each in pieces]
    np.testing.assert_allclose(fit.matrix, block_diag(*(part.matrix for part in parts)), atol=1e-6)
    np.testing.assert_allclose(fit.covariance, np.linalg.pinv(fit.matrix, 1e-9), atol=1e-9)
    np.testing.assert_allclose(fit.score(rows), sum(map(ew.Fit.score, parts, pieces)), atol=1e-5)


@pytest.mark.parametrize("selector", ["ebic", "cv"])
def test_a_tunable_setting_of_any_part_is_searched_for_within_its_range(selector):
    @attrs.frozen
    class Shrunk(ew.scatters.EM):
        share: float = extend.setting(above=True, high=1.0, tunable=0.2)

        def moments(self, evidence, trust):
            moments = super().moments(evidence, trust)
            return attrs.evolve(moments, scatter=moments.scatter * np.where(np.eye(8), 1, 1 - self.share))

    rows = Table(8, 200).values
    fit = ew.fit(rows, "tlasso", lambda1=0.05, scatter=Shrunk(), selector=selector)
    scores = fit.selection.scores
    assert fit.selection.setting == "scatter__share"
    assert fit.recipe.scatter.share == scores.scatter__share[scores.chosen].item()
    assert scores.score[scores.chosen].item() == scores.score.min() < scores.score.max()
    with pytest.raises(ew.SettingError, match="give 'scatter__share'"):
        ew.fit(rows, "tlasso", scatter=Shrunk(), selector="stars")


def test_a_copy_of_the_built_in_parts_is_a_working_plugin(tmp_path, monkeypatch):
    packages = [
        "means",
        "scatters",
        "weightings",
        "models",
        "penalties",
        "solvers",
        "selectors",
        "transforms",
        "methods",
    ]
    for package in packages:
        for path in (Path(ew.__file__).parent / package).rglob("*.py"):
            text = re.sub(
                rf"from edgewright(?=(\.| import )({'|'.join(packages)}))", "from stranger", path.read_text("utf-8")
            )
            assert set(re.findall(r"(?:from|import) (edgewright\S*)", text)) <= {"edgewright.extend"}
            (copy := tmp_path / "stranger" / path.relative_to(Path(ew.__file__).parent)).parent.mkdir(
                parents=True, exist_ok=True
            )
            copy.write_text(text, "utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    theirs, rows = importlib.import_module("stranger.methods").auto(), Table(8, 200, outliers=9, gaps=20).values
    assert type(theirs.selector).__module__.startswith("stranger")
    pd.testing.assert_frame_equal(ew.fit(rows, theirs).edges, ew.fit(rows).edges)


def test_an_inner_scatter_and_a_selectors_subclass_are_kept():
    @attrs.frozen
    class Own(ew.selectors.EdgeTests):
        pass

    rows = Table(5, 200).values
    inner, plain = (weightings.Cellwise(each) for each in (weightings.PairwiseGamma(), weightings.Uniform()))
    fits = [
        ew.fit(rows, "glasso", lambda1=0, **parts) for parts in ({"weighting": inner}, {"scatter": "pairwise-gamma"})
    ]
    np.testing.assert_allclose(fits[0].matrix, fits[1].matrix, atol=1e-3)
    assert not np.allclose(fits[0].matrix, ew.fit(rows, "glasso", lambda1=0, weighting=plain).matrix, atol=1e-2)
    assert type(ew.fit(rows, selector=Own()).recipe.selector) is Own
