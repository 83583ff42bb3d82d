"""PD-MC: primal-dual splitting (Koyakumaru and Yukawa, Algorithm 1)."""

import logging

import attrs
import numpy as np
from scipy.linalg import lapack

from edgewright.extend import Floats, Indices, Point, Problem, SettingError, Solver, setting

logger = logging.getLogger("edgewright")

#: The iterations between two checks, each of which costs an eigendecomposition, and the dual step that suits so many.
_EPOCH, _SIGMA = 12, 0.3
_SHORTEST_EPOCH, _LONGEST_EPOCH = _EPOCH // 3, 100 * _EPOCH
#: An epoch that leaves this share of the residual is lengthened. One that fails has its steps cut, down to the least.
_SLOW, _CUT, _LEAST_STEP = 0.3, 4, 1e-9
_VIOLATORS_PER_NODE = 6
#: The power iterations for a norm, and the margin for approaching it from below.
_POWER_STEPS, _NORM_MARGIN = 8, 1.05
#: The objective's relative rounding error, and the largest entry whose square is safely finite.
_ROUNDING, _LARGEST = 1e-13, 1e140


@attrs.frozen
class PrimalDual(Solver):
    """A proximal gradient step on the parameters alternates with the log-determinant's prox on the dual matrix V.

    With `sigma` left out the steps set themselves. The iteration then runs in the metric of the current estimate,
    where that estimate is the identity and one σ suits all data, with a step τ for each parameter. With `sigma`
    given it is the printed algorithm. It needs nothing beyond the Model interface, so it takes any model.
    """

    sigma: float | None = setting(above=True, units=True, optional=True)
    #: By default, the largest step that the convergence condition allows.
    tau: float | None = setting(above=True, units=True, optional=True)
    rho: float = setting(1.0, above=True, high=2.0)
    max_iterations: int = setting(20_000, low=1, whole=True)

    takes_concave = True

    def __attrs_post_init__(self) -> None:
        if self.tau is not None and self.sigma is None:
            raise SettingError("A fixed tau needs a fixed sigma. Give both, or leave both out.")

    def solve(self, problem: Problem, start: Point | None, tol: float) -> Point:
        point = problem.start(start)
        if problem.residual(point) <= tol:
            return point
        return self._adaptive(problem, point, tol) if self.sigma is None else self._fixed(problem, point, tol)

    def _fixed(self, problem: Problem, point: Point, tol: float) -> Point:
        assert self.sigma is not None
        values, vectors = _spectrum(point)
        index = np.flatnonzero(problem.cost.allowed)
        splitting = _Splitting(problem, index, vectors, point.parameters[index], -np.diag(1 / values))
        tau = self.tau or 1 / (self.sigma * splitting.norm(np.ones(len(index))) + splitting.smoothness().max())
        for count in range(0, self.max_iterations, _EPOCH):
            trial = splitting.run(min(_EPOCH, self.max_iterations - count), tau, self.sigma, self.rho)
            if trial is None:
                break
            # Early iterates can be disconnected. A short step does not mean convergence, so the residual decides.
            point = trial if trial.feasible else point
            if problem.residual(point) <= tol:
                break
        return point

    def _adaptive(self, problem: Problem, point: Point, tol: float) -> Point:
        length, caution, count = _SHORTEST_EPOCH, 1.0, 0
        while count < self.max_iterations and caution > _LEAST_STEP:
            violations = problem.violations(point)
            residual = float(violations.max())
            logger.debug("PD-MC iteration %d: residual %.1e", count, residual)
            if residual <= tol:
                break
            values, vectors = _spectrum(point)
            index = problem.working_set(point, violations, _VIOLATORS_PER_NODE, tol / 2)
            splitting = _Splitting(
                problem, index, vectors / np.sqrt(values), point.parameters[index], -np.eye(len(values))
            )
            diagonal = problem.model.gradient_scale(point.inverse)[index] ** 2
            # A longer run suits a smaller σ, whose lagging dual acts as momentum.
            sigma = min(1.0, _SIGMA * _EPOCH / length)
            tau = caution / (sigma * splitting.norm(diagonal) * diagonal + splitting.smoothness())
            trial = splitting.run(min(length, self.max_iterations - count), tau, sigma, self.rho)
            count += length
            objective = problem.objective(point)
            if trial is None or not problem.objective(trial) <= objective + _ROUNDING * (abs(objective) + len(index)):
                length, caution = (length // 2, caution) if length > _SHORTEST_EPOCH else (length, caution / _CUT)
                continue
            point, caution = trial, min(1.0, 2 * caution)
            if problem.residual(point) > _SLOW * residual:
                length = min(length + (length + 1) // 2, _LONGEST_EPOCH)
        return point


def _spectrum(point: Point) -> tuple[Floats, Floats]:
    """The eigenvalues and eigenvectors on the model's range. Leaving out the null space does the work of J."""
    values, vectors = np.linalg.eigh(point.matrix())
    first = point.n_nodes - point.model.rank(point.n_nodes)
    return values[first:], vectors[:, first:]


def prox_logdet(matrix: Floats, step: float) -> Floats:
    """The minimiser of −step·logdet Z + ‖Z − M‖²/2."""
    values, vectors, _ = lapack.dsyevd(matrix)
    return np.asarray(vectors * ((values + np.sqrt(values**2 + 4 * step)) / 2) @ vectors.T)


@attrs.define
class _Splitting:
    """Algorithm 1 for the operator K(x) = BᵀΘ(x)B, on some of the parameters."""

    problem: Problem
    index: Indices
    basis: Floats
    values: Floats
    dual: Floats

    def run(self, iterations: int, tau: Floats | float, sigma: float, rho: float) -> Point | None:
        """Return the last w̃, which has exact zeros, or None if the iteration diverged."""
        problem, index = self.problem, self.index
        linear, ridge, nonnegative = problem.linear[index], problem.cost.ridge[index], problem.nonnegative[index]
        for _ in range(iterations):
            moved = self.values - tau * (self._backward(self.dual) + linear + ridge * self.values)
            sizes = np.where(nonnegative, moved, np.abs(moved)) - tau * problem.cost.slopes(index, self.values)
            values = np.sign(moved) * np.maximum(sizes, 0.0)
            shifted = self.dual / sigma + self._forward(2 * values - self.values)
            if not np.abs(shifted).max() < _LARGEST:
                return None
            dual = sigma * (shifted - prox_logdet(shifted, 1 / sigma))
            self.values = rho * values + (1 - rho) * self.values
            self.dual = rho * dual + (1 - rho) * self.dual
        return problem.point(self._spread(values))

    def norm(self, diagonal: Floats) -> float:
        """‖K D^(−1/2)‖², by power iteration."""
        roots = np.sqrt(diagonal)
        # The current signs make a start that leans towards the stiffest direction, whatever the order of the nodes.
        vector, norm = np.where(self.values < 0, -1.0, 1.0), 1.0
        for _ in range(_POWER_STEPS):
            vector = self._backward(self._forward(vector / np.linalg.norm(vector) / roots)) / roots
            norm = float(np.linalg.norm(vector))
        return _NORM_MARGIN * norm

    def smoothness(self) -> Floats:
        """What the ridge adds to 1/τ. The concave part needs nothing, since its majoriser is linear."""
        return self.problem.cost.ridge[self.index]

    def _forward(self, values: Floats) -> Floats:
        return self.basis.T @ self.problem.model.matrix(self._spread(values), self.problem.n_nodes) @ self.basis

    def _backward(self, matrix: Floats) -> Floats:
        return self.problem.model.adjoint(self.basis @ matrix @ self.basis.T)[self.index]

    def _spread(self, values: Floats) -> Floats:
        parameters = np.zeros(len(self.problem.linear))
        parameters[self.index] = values
        return parameters
