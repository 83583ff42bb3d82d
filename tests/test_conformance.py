"""The built-ins obey the public kit, and the kit catches parts that are broken on purpose."""

import attrs
import numpy as np
import pytest

import edgewright as ew
from edgewright import models, penalties, selectors, solvers, testing, transforms, weightings

test_built_ins = testing.conformance("edgewright")
test_settings_that_are_given = testing.conformance(
    weightings.Cellwise(weightings.StudentT(nu=5), cutoff=3.0),
    penalties.MC(0.2, 0.5) + penalties.Tikhonov(0.1),
    transforms.Standardise(robust=True),
)


class WrongAdjoint(models.Laplacian):
    def adjoint(self, matrix):
        return super().adjoint(matrix) + matrix[np.triu_indices(len(matrix), 1)]


class Affine(models.Precision):
    def matrix(self, parameters, n_nodes):
        return super().matrix(parameters, n_nodes) ** 3


class EmptyStart(models.Laplacian):
    def start(self, problem):
        return np.zeros(self.size(problem.n_nodes))


class FalselyUnitFree(models.Laplacian):
    units_per_column = True

    def units(self, variances):
        return models.Laplacian().units(variances)


class WrongSlope(penalties.MC):
    def slope(self, sizes):
        return self.strength * np.maximum(1 - sizes / (2 * self.eta), 0.0)


class FalselyLinear(penalties.MC):
    linear = True


class Convex(penalties.L1):
    linear = False

    def value(self, sizes):
        return self.strength * (sizes + sizes**2)

    def slope(self, sizes):
        return self.strength * (1 + 2 * sizes)


class FixedKnee(penalties.MC):
    def resolve(self, context):
        return attrs.evolve(self, eta=0.5)


class WrongProx(penalties.Group):
    def prox(self, values, steps, shrink):
        return shrink(super().prox(values, steps, lambda z: z))


class WrongJointSlopes(penalties.JointLog):
    def joint_slopes(self, sizes):
        return self.strength / (self.epsilon + sizes)


class Forgetful(weightings.Weighting):
    def weigh(self, evidence):
        return weightings.Trust(0.999 ** np.arange(len(evidence.distances)) / (4 + evidence.distances))


class FirstColumn(weightings.Weighting):
    def weigh(self, evidence):
        return weightings.Trust(1 / (4 + evidence.residuals[:, 0] ** 2))


class Overwriting(weightings.Weighting):
    def weigh(self, evidence):
        distances = evidence.distances
        distances += 4
        return weightings.Trust(1 / distances)


class InDataUnits(weightings.Weighting):
    def weigh(self, evidence):
        return weightings.Trust(1 / (4 + np.abs(evidence.residuals).sum(axis=1)))


class StopsEarly(solvers.Newton):
    def solve(self, problem, start, tol):
        return super().solve(problem, start, max(tol, 1e-2))


class IgnoresRules(solvers.Newton):
    def solve(self, problem, start, tol):
        entry = np.where(problem.cost.allowed, problem.cost.entry, 0.0)
        return super().solve(attrs.evolve(problem, cost=attrs.evolve(problem.cost, entry=entry)), start, tol)


class KeepsTheStart(solvers.Newton):
    def solve(self, problem, start, tol):
        return start or super().solve(problem, start, tol)


class WrongRecipe(selectors.EBIC):
    def select(self, groups, recipe):
        choice = super().select(groups, recipe)
        return attrs.evolve(choice, recipe=choice.recipe.replace(penalty=penalties.L1(0.9)))


class Folding(transforms.Transform):
    def scale(self, data, model):
        return transforms.Scale(curves={0: (np.array([-99.0, 0.0, 99.0]), np.array([99.0, 0.0, 99.0]))})


class ByPlace(ew.means.Mean):
    def regressors(self, samples):
        return np.arange(samples.n_samples, dtype=float)[:, None]


class Unweighted(ew.means.Mean):
    def regressors(self, samples):
        return np.sin(samples.origin.positions)[:, None]

    def fit(self, samples, completed, weights):
        return super().fit(samples, completed, np.ones(len(weights)))


class Overconfident(ew.scatters.PairwiseGamma):
    def information(self, evidence, trust):
        return 2.0 * evidence.samples.n_samples


class Trusting(ew.scatters.EM):
    def moments(self, evidence, trust):
        return super().moments(evidence, weightings.Trust(np.ones(len(trust.weights))))


BROKEN = [
    (ByPlace(), "follows-its-rows"),
    (Unweighted(), "heeds-the-weights"),
    (Overconfident(), "information"),
    (Trusting(), "heeds-the-weights"),
    (WrongAdjoint(), "adjoint"),
    (Affine(), "linear-and-symmetric"),
    (EmptyStart(), "feasible-start"),
    (FalselyUnitFree(), "units"),
    (WrongSlope(), "slope"),
    (FalselyLinear(), "concave"),
    (Convex(), "concave"),
    (FixedKnee(), "units"),
    (WrongProx(), "prox"),
    (WrongJointSlopes(), "joint-slopes"),
    (Forgetful(), "row-order"),
    (FirstColumn(), "column-order"),
    (Overwriting(), "no-side-effects"),
    (InDataUnits(), "units"),
    (StopsEarly(), "converges"),
    (IgnoresRules(), "edge-rules"),
    (WrongRecipe(), "repeatable"),
    (Folding(), "invertible"),
    (ew.Recipe(models.Laplacian(), solver=solvers.Newton(max_steps=1)), "fits"),
]


@pytest.mark.parametrize(("part", "law"), BROKEN, ids=[type(part).__name__ for part, _ in BROKEN])
def test_the_kit_names_the_law_that_is_broken(part, law):
    with pytest.raises(testing.LawBroken, match=f"breaks the law '{law}'"):
        testing.check(part)


@pytest.mark.parametrize(
    ("role", "function", "law"),
    [
        ("generator", lambda rng, nodes: np.eye(nodes) + np.tri(nodes), "draws-rows"),
        ("generator", lambda rng: ew.study.World(np.eye(3), lambda n, rng: rng.random((n, 4))), "draws-rows"),
        (
            "generator",
            lambda rng: ew.study.World(np.eye(3), lambda n, _: np.random.default_rng().random((n, 3))),
            "seeded",
        ),
        ("contamination", lambda clean, rng: (clean + 1, np.arange(len(clean)) < 3), "flags-its-changes"),
        ("metric", lambda trial: trial.matrix - trial.truth, "scores"),
        ("metric", lambda trial: trial.matrix[0, 0], "node-order"),
    ],
)
def test_the_kit_checks_a_studys_functions(role, function, law):
    subject = testing.Subject(role, "mine", lambda: function)
    with pytest.raises(testing.LawBroken, match=f"breaks the law '{law}'"):
        [each.check(subject) for each in subject.laws]


def test_a_solver_that_returns_its_start_breaks_the_warm_start_law():
    (subject,) = testing.subjects(KeepsTheStart())
    with pytest.raises(testing.LawBroken, match="ends elsewhere"):
        next(law for law in subject.laws if law.name == "warm-start").check(subject)


@pytest.mark.parametrize(
    ("part", "example"),
    [
        (WrongAdjoint(), "nodes=2, seed=0"),
        (Forgetful(), r"table=Table\(nodes=3, rows=60, outliers=0, gaps=0, seed=0\)"),
    ],
)
def test_a_failure_shows_the_smallest_example(part, example):
    with pytest.raises(testing.LawBroken, match=f"Smallest example: {example}$"):
        testing.check(part)
