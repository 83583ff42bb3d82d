"""An estimator as a combination of parts."""

from collections.abc import Callable
from typing import Any

import attrs

from edgewright.core.mean import Mean
from edgewright.core.model import Model
from edgewright.core.penalty import Penalty, Sum
from edgewright.core.scatter import Scatter
from edgewright.core.selector import Selector
from edgewright.core.solver import Solver
from edgewright.core.transform import Transform
from edgewright.core.weighting import Weighting
from edgewright.data.edge_rules import EdgeRules
from edgewright.errors import SettingError
from edgewright.settings import setting


def _plays(role: type, *, optional: bool = True, named: bool = False) -> Callable[..., None]:
    def check(_: object, field: "attrs.Attribute[Any]", value: object) -> None:
        if isinstance(value, role) or (optional and value is None) or (named and isinstance(value, str)):
            return
        hint = f" Write {value.__name__}(), with the brackets." if isinstance(value, type) else ""
        raise SettingError(f"A recipe's {field.name} must be a {role.__name__} object, not {value!r}.{hint}")

    return check


def _or_no_penalty(penalty: Penalty | None) -> Penalty:
    return Sum() if penalty is None else penalty


@attrs.frozen
class Recipe:
    """The parts of an estimator. Whatever is None is chosen when it is fitted, and `Fit.recipe` records the choices."""

    model: Model = attrs.field(validator=_plays(Model, optional=False))
    #: By default, equal weights.
    weighting: Weighting | None = attrs.field(default=None, validator=_plays(Weighting))
    penalty: Penalty = attrs.field(default=None, converter=_or_no_penalty, validator=_plays(Penalty))
    #: A solver or its registered name. By default, the fastest that accepts the problem.
    solver: Solver | str | None = attrs.field(default=None, validator=_plays(Solver, named=True))
    #: By default EBIC if a tunable setting, such as a strength, was left out, and otherwise none.
    selector: Selector | None = attrs.field(default=None, validator=_plays(Selector))
    #: The scale on which the numbers apply. By default the data's own, unless no given number depends on it.
    transform: Transform | None = attrs.field(default=None, validator=_plays(Transform))
    edges: EdgeRules = attrs.field(factory=EdgeRules, validator=_plays(EdgeRules, optional=False))
    #: The bound on the residual.
    tol: float = setting(1e-5, above=True, high=1.0)
    #: By default, a constant.
    mean: Mean | None = attrs.field(default=None, validator=_plays(Mean), kw_only=True)
    #: By default the weighted covariance, with EM for missing values.
    scatter: Scatter | None = attrs.field(default=None, validator=_plays(Scatter), kw_only=True)

    def replace(self, **changes: Any) -> "Recipe":
        """A copy with some fields changed."""
        return attrs.evolve(self, **changes)
