"""A part that returns something unusable is named, with its method, in the middle of an ordinary fit."""

import attrs
import numpy as np
import pytest

import edgewright as ew
from edgewright import models, penalties, selectors, solvers, transforms, weightings
from edgewright.testing import Table

TABLE = Table(nodes=4, rows=80)
SPOILERS = {"NaN": lambda value: value * np.nan, "shape": lambda value: value[..., :-1], "None": lambda value: None}


def spoiled(base, method, spoil, *settings):
    def faulty(self, *arguments):
        return spoil(getattr(base, method)(self, *arguments))

    return type("Faulty", (base,), {method: faulty})(*settings)


@pytest.mark.parametrize("spoil", SPOILERS.values(), ids=SPOILERS)
@pytest.mark.parametrize(
    ("role", "base", "method", "settings"),
    [
        *(("model", models.Precision, name, ()) for name in ("matrix", "adjoint", "gradient_scale", "start")),
        ("model", models.Precision, "edge_weights", ()),
        ("penalty", penalties.MC, "value", (0.1, 1.0)),
        ("penalty", penalties.MC, "slope", (0.1, 1.0)),
        ("penalty", penalties.Group, "joint_value", (0.1,)),
        ("penalty", penalties.Group, "prox", (0.1,)),
        ("penalty", penalties.JointLog, "joint_slopes", (0.1, 1.0)),
    ],
)
def test_arrays(role, base, method, settings, spoil):
    part = spoiled(base, method, spoil, *settings)
    solver = "proximal" if base is penalties.Group else "newton"
    with pytest.raises(ew.PartError, match=rf"Faulty\.{method} returned"):
        _ = ew.fit(TABLE.groups, ew.methods.glasso(0.1), solver=solver, **{role: part}).edges


@pytest.mark.parametrize("spoil", SPOILERS.values(), ids=SPOILERS)
def test_weights_and_points(spoil):
    weighting = spoiled(weightings.StudentT, "weigh", lambda trust: weightings.Trust(spoil(trust.weights)))
    with pytest.raises(ew.PartError, match=r"Faulty\.weigh returned"):
        ew.fit(TABLE.values, "glasso", lambda1=0.1, weighting=weighting)
    solver = spoiled(solvers.Newton, "solve", lambda point: ew.Point(point.model, spoil(point.parameters), 4))
    with pytest.raises(ew.PartError, match=r"Faulty\.solve returned"):
        ew.fit(TABLE.values, "glasso", lambda1=0.1, solver=solver)


@pytest.mark.parametrize(
    ("role", "base", "method"),
    [
        ("mean", ew.means.Intercept, "regressors"),
        ("mean", ew.means.Intercept, "fit"),
        ("scatter", ew.scatters.EM, "moments"),
        ("scatter", ew.scatters.EM, "information"),
        ("weighting", weightings.StudentT, "weigh"),
        ("weighting", weightings.StudentT, "resolve"),
        ("weighting", weightings.StudentT, "opening"),
        ("penalty", penalties.MC, "resolve"),
        ("solver", solvers.Newton, "solve"),
        ("selector", selectors.EBIC, "select"),
        ("transform", transforms.Standardise, "scale"),
    ],
)
def test_a_forgotten_return(role, base, method):
    with pytest.raises(ew.PartError, match=rf"Faulty\.{method} returned (a )?None"):
        ew.fit(TABLE.values, "glasso", **{role: spoiled(base, method, lambda _: None)})


def test_a_penalty_whose_methods_are_misspelt_is_not_taken_for_no_penalty():
    class Misspelt(penalties.Penalty):
        def values(self, sizes):
            return sizes

    with pytest.raises(ew.PartError, match="Misspelt lacks 'value' and 'slope'"):
        ew.fit(TABLE.values, "glasso", penalty=Misspelt())


def test_a_setting_that_nothing_fills_in_is_named():
    @attrs.frozen
    class Unfilled(weightings.Weighting):
        reach: float = ew.setting()

        def weigh(self, evidence):
            return weightings.Trust(1 / (self.reach + evidence.distances))

    with pytest.raises(ew.PartError, match="Unfilled's reach was left out"):
        ew.fit(TABLE.values, "glasso", weighting=Unfilled())


def test_a_forgotten_decorator_is_named():
    class Forgot(weightings.StudentT):
        nu = 100.0

    with pytest.raises(ew.PartError, match=r"Forgot has the settings 'nu', so it needs @attrs\.frozen"):
        ew.fit(TABLE.values, "glasso", weighting=Forgot())
