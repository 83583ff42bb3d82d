"""Test data, and the papers' formulas written out in plain numpy, independently of the package."""

import numpy as np
from hypothesis import strategies as st

seeds = st.integers(0, 2**31)
sizes = st.integers(2, 9)


def chain_precision(p):
    return np.eye(p) - 0.4 * (np.eye(p, k=1) + np.eye(p, k=-1))


def gaussian(matrix, n, rng):
    return rng.multivariate_normal(np.zeros(len(matrix)), np.linalg.pinv(matrix, hermitian=True), n, method="eigh")


def chain(n, p, rng):
    return gaussian(chain_precision(p), n, rng)


def factor(n, p, k, noise, rng):
    data = rng.standard_normal((n, k)) @ rng.standard_normal((k, p)) + noise * rng.standard_normal((n, p))
    return (data - data.mean(axis=0)) / data.std(axis=0)


def covariance(data, weights=None):
    return np.cov(np.asarray(data).T, aweights=weights, bias=True)


def off_diagonal(matrix):
    return matrix[np.triu_indices(len(matrix), 1)]


def support(matrix):
    return off_diagonal(matrix) != 0


def laplacian(weights, p):
    upper = np.zeros((p, p))
    upper[np.triu_indices(p, 1)] = weights
    return np.diag((upper + upper.T).sum(axis=1)) - upper - upper.T


def laplacian_adjoint(matrix):
    return off_diagonal(np.add.outer(np.diag(matrix), np.diag(matrix)) - 2 * matrix)


def mc_slope(sizes, strength, eta):
    return strength * np.maximum(1 - sizes / eta, 0)


def laplacian_residual(matrix, scatter, lambda1=0.0, eta=np.inf, lambda2=0.0):
    weights, costs = -off_diagonal(matrix), laplacian_adjoint(scatter)
    assert (weights >= 0).all()
    resistances = laplacian_adjoint(np.linalg.inv(matrix + np.trace(matrix) / len(matrix) ** 2))
    gradient = costs - resistances + mc_slope(weights, lambda1, eta) + lambda2 * weights
    return (np.where(weights > 0, np.abs(gradient), np.maximum(-gradient, 0)) / costs).max()


def precision_residual(matrix, scatter, lambda1=0.0, eta=np.inf, lambda2=0.0, negative=False):
    spreads = np.sqrt(np.diag(scatter))
    scale, edge = np.outer(spreads, spreads), 1 - np.eye(len(matrix))
    gradient = scatter - np.linalg.inv(matrix * scale) * scale + edge * lambda2 * matrix
    slopes = np.where(edge, mc_slope(np.abs(matrix), lambda1, eta), 0)
    at_zero = np.maximum((gradient if negative else np.abs(gradient)) - slopes, 0)
    on_support = np.abs(gradient + np.sign(matrix) * np.where(matrix != 0, slopes, 0))
    return (np.where(matrix != 0, on_support, at_zero) / scale).max()


def distances(data, fit):
    residuals = np.asarray(data) - fit.location
    return np.einsum("ij,jk,ik->i", residuals, fit.matrix, residuals)


def gamma_weights(data, fit, gamma, kappa=0.0):
    logs = -gamma / 2 * distances(data, fit) - kappa * np.abs(np.asarray(data) - fit.location).sum(axis=1)
    return np.exp(logs - logs.max()) / np.exp(logs - logs.max()).sum()


def edge_set(edges):
    return {frozenset(pair) for pair in edges.iloc[:, :2].to_numpy(object).tolist()}


def f_score(estimate, truth):
    found, real = np.triu(estimate != 0, 1), np.triu(truth != 0, 1)
    return 2 * (found & real).sum() / (found.sum() + real.sum())


def relative_error(estimate, truth):
    return ((estimate - truth) ** 2).sum() / (truth**2).sum()
