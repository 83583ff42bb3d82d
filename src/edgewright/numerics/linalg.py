"""Cholesky factors and inverses, also of matrices with a known null space."""

import math

import numpy as np
from scipy.linalg import blas, lapack

from edgewright.numerics import kernels
from edgewright.numerics.arrays import Floats

#: A squared pivot this small, relative to its diagonal entry, is rounding error: some tens of machine epsilons.
_SINGULAR_PIVOT = 1e-14
#: The same for a correlation matrix's eigenvalue, which also carries the rounding of a sum over the rows.
_SINGULAR_EIGENVALUE = 1e-12
#: As measured, a sparse product is the faster with under 0.04·p·(p − 150) entries off the diagonal.
_SPARSE_SHARE, _SPARSE_NODES = 0.04, 150


def factorise(matrix: Floats) -> Floats | None:
    """Overwrite a symmetric matrix with its Cholesky factor. Return None if it is not positive definite."""
    diagonal = matrix.diagonal().copy()
    factor: Floats
    factor, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True, clean=False)
    return None if failed or not (factor.diagonal() ** 2 > _SINGULAR_PIVOT * diagonal).all() else factor


def invert(factor: Floats) -> Floats:
    """Overwrite a Cholesky factor with the inverse of its matrix."""
    inverse: Floats = lapack.dpotri(factor, lower=True, overwrite_c=True)[0].T
    kernels.pairs.mirror(inverse)
    return inverse


def is_singular(scatter: Floats) -> bool:
    correlation = np.empty_like(scatter)
    kernels.pairs.rescale(scatter, scatter.diagonal() ** -0.5, correlation)
    correlation.flat[:: len(scatter) + 1] -= _SINGULAR_EIGENVALUE
    return factorise(correlation) is None


def ground(matrix: Floats, null_space: Floats) -> float:
    """Make a matrix invertible by doubling one diagonal entry for each of its null space's orthonormal columns N.

    Return what to add to its log-determinant to get the log pseudo-determinant: −log(det(N_g)² Π d_g), over the
    grounded nodes g. That does the work of adding NNᵀ, and unlike that it suits weights of any scale.
    """
    if not null_space.shape[1]:
        return 0.0
    correction, rows = 0.0, null_space * np.sqrt(matrix.diagonal().clip(min=0.0))[:, None]
    for remaining in range(null_space.shape[1], 0, -1):
        lengths = np.vecdot(rows, rows)
        if not lengths[node := lengths.argmax()] > 0:
            return -math.inf
        matrix[node, node] *= 2
        correction -= math.log(lengths[node])
        if remaining > 1:
            rows = rows - np.outer(rows @ rows[node] / lengths[node], rows[node])
    return correction


def projected(matrix: Floats, null_space: Floats) -> Floats:
    """PMP, where P projects orthonormal columns out."""
    if not null_space.shape[1]:
        return matrix
    along = matrix @ null_space
    half = (along - null_space @ (null_space.T @ along) / 2) @ null_space.T
    return np.asarray(matrix - (half + half.T))


class QuadraticForm:
    """A symmetric matrix that many rows are multiplied by, in whichever way is the faster."""

    def __init__(self, matrix: Floats) -> None:
        self.matrix, p, self._sparse = matrix, len(matrix), None
        if p > _SPARSE_NODES and np.count_nonzero(matrix) - p <= _SPARSE_SHARE * p * (p - _SPARSE_NODES):
            columns, neighbours = np.divmod(places := np.flatnonzero(matrix != 0), p)
            self._sparse = np.searchsorted(columns, np.arange(p + 1)), neighbours, matrix.take(places)
        else:
            # With its diagonal halved, one triangle gives half of the quadratic form, for half of the work.
            self._triangle = matrix.copy()
            self._triangle.flat[:: p + 1] /= 2

    def times(self, rows: Floats) -> Floats:
        """rows @ M, as a new array."""
        return rows @ self.matrix if self._sparse is None else kernels.rows.times_sparse(rows, *self._sparse)

    def __call__(self, rows: Floats) -> Floats:
        """xᵀMx for each row."""
        products = blas.dtrmm(2.0, self._triangle.T, rows.T).T if self._sparse is None else self.times(rows)
        return np.asarray(np.maximum(np.vecdot(products, rows), 0.0))


def weighted_slopes(regressors: Floats, responses: Floats, weights: Floats) -> Floats:
    """Weighted least squares beside an intercept. Regressors that determine each other share their slope."""
    if not regressors.shape[1]:
        return np.empty((0, responses.shape[1]))
    roots = np.sqrt(weights / weights.sum())[:, None]
    centred = roots * (regressors - np.average(regressors, axis=0, weights=weights))
    spreads = np.linalg.norm(centred, axis=0)
    spreads[spreads <= _SINGULAR_EIGENVALUE * np.abs(regressors).max(axis=0)] = np.inf
    return np.asarray(
        (np.linalg.pinv(centred / spreads, _SINGULAR_EIGENVALUE) * roots.T) @ responses / spreads[:, None]
    )


def log_pseudo_determinant(matrix: Floats, null_space: Floats) -> float:
    """−∞ unless the matrix is positive definite beyond its null space."""
    correction = ground(grounded := matrix.copy(), null_space)
    return (
        -math.inf
        if (factor := factorise(grounded)) is None
        else 2 * float(np.log(factor.diagonal()).sum()) + correction
    )
