import numpy as np
import pytest
from hypothesis import given

import edgewright as ew
from edgewright import models

from reference import laplacian, laplacian_adjoint, seeds, sizes

MODELS = [models.Laplacian(), models.Precision(), models.GeneralizedLaplacian()]


def random_weights(p, seed):
    return np.random.default_rng(seed).uniform(0.1, 3, p * (p - 1) // 2)


@given(p=sizes, seed=seeds)
def test_laplacian_is_symmetric_semidefinite_and_ignores_the_level(p, seed):
    weights = random_weights(p, seed) * (np.random.default_rng(seed + 1).random(p * (p - 1) // 2) < 0.6)
    matrix = models.Laplacian().matrix(weights, p)
    np.testing.assert_allclose(matrix, laplacian(weights, p))
    np.testing.assert_allclose(matrix @ np.ones(p), 0, atol=1e-12)
    assert (matrix == matrix.T).all()
    assert np.linalg.eigvalsh(matrix)[0] > -1e-12


@pytest.mark.parametrize("model", MODELS, ids=repr)
@given(p=sizes, seed=seeds)
def test_adjoint(model, p, seed):
    rng = np.random.default_rng(seed)
    parameters, other = rng.standard_normal(model.size(p)), rng.standard_normal((p, p))
    other += other.T
    assert np.vdot(model.matrix(parameters, p), other) == pytest.approx(parameters @ model.adjoint(other))


@given(p=sizes)
def test_laplacian_operator_norm_is_2p(p):
    columns = [models.Laplacian().matrix(unit, p).ravel() for unit in np.eye(p * (p - 1) // 2)]
    assert np.linalg.norm(columns, 2) ** 2 == pytest.approx(2 * p)


@given(p=sizes, seed=seeds)
def test_logdet_is_the_pseudo_determinant_and_that_of_l_plus_j(p, seed):
    weights = random_weights(p, seed)
    point, matrix = ew.Point(models.Laplacian(), weights, p), laplacian(weights, p)
    assert point.logdet == pytest.approx(np.log(np.linalg.eigvalsh(matrix)[1:]).sum())
    assert point.logdet == pytest.approx(np.linalg.slogdet(matrix + 1 / p)[1])
    np.testing.assert_allclose(point.covariance(), np.linalg.inv(matrix + 1 / p) - 1 / p, atol=1e-10)
    np.testing.assert_allclose(point.fitted, laplacian_adjoint(np.linalg.inv(matrix + 1 / p)))


@pytest.mark.parametrize("model", MODELS, ids=repr)
@given(p=sizes, seed=seeds)
def test_gradient_of_logdet_matches_finite_differences(model, p, seed):
    parameters = np.r_[random_weights(p, seed), np.full(p * model.node_parameters, 4.0 * p)]
    step = 1e-6 * np.random.default_rng(seed).standard_normal(len(parameters))
    rise = ew.Point(model, parameters + step, p).logdet - ew.Point(model, parameters - step, p).logdet
    assert rise / 2 == pytest.approx(ew.Point(model, parameters, p).fitted @ step, rel=1e-4, abs=1e-12)


def test_a_disconnected_laplacian_is_infeasible():
    assert not ew.Point(models.Laplacian(), np.array([0.3, 0, 0, 0, 0, 0.7]), 4).feasible


def test_samples_have_the_pseudo_inverse_as_covariance(rng):
    matrix = laplacian(random_weights(4, 0), 4)
    rows = models.Laplacian().sample(matrix, 200_000, rng)
    np.testing.assert_allclose(np.cov(rows.T), np.linalg.pinv(matrix, 1e-10), atol=3e-3)
