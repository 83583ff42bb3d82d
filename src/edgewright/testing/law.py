"""What a law is, and how it is tried."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import attrs
import hypothesis
import numpy as np
from hypothesis import strategies as st

from edgewright.core.recipe import Recipe
from edgewright.errors import ConvergenceWarning, SettingError
from edgewright.registry.names import recipe_of, role_of
from edgewright.settings import describe

Test = TypeVar("Test", bound=Callable[..., None])

#: Each role's laws, from the most basic on.
LAWS: dict[str, list["Law"]] = defaultdict(list)


class LawBroken(AssertionError):
    """A part does not do what its role promises."""


@attrs.frozen
class Subject:
    """A part or a method that is to be checked."""

    role: str
    name: str
    make: Callable[[], Any]

    @classmethod
    def of(cls, part: object) -> "Subject":
        part = recipe_of(part)
        role = "method" if isinstance(part, Recipe) else role_of(part)
        if role is None:
            raise SettingError(f"{part!r} is not a part, a Recipe or a name. For a class, pass an instance.")
        return cls(role, "recipe" if role == "method" else describe(part), lambda: part)

    @property
    def laws(self) -> list["Law"]:
        try:
            part = self.make()
        except Exception:  # Its first law will report this.
            return LAWS[self.role][:1]
        return [law for law in LAWS[self.role] if law.applies(part)]


@attrs.frozen
class Law:
    test: Callable[..., None]
    strategies: Mapping[str, st.SearchStrategy[Any]]
    examples: int
    applies: Callable[[Any], bool]

    @property
    def name(self) -> str:
        return self.test.__name__.replace("_", "-")

    def check(self, subject: Subject) -> None:
        __tracebackhide__ = True
        last: dict[str, Any] = {}

        @hypothesis.settings(
            max_examples=self.examples,
            derandomize=True,
            database=None,
            deadline=None,
            report_multiple_bugs=False,
            suppress_health_check=list(hypothesis.HealthCheck),
            phases=(hypothesis.Phase.generate, hypothesis.Phase.shrink),
            verbosity=hypothesis.Verbosity.quiet,
        )
        @hypothesis.given(st.fixed_dictionaries(dict(self.strategies)))
        def attempt(example: dict[str, Any]) -> None:
            # Hypothesis ends on the smallest example that fails.
            last.update(example)
            self.test(subject.make(), **example)

        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                attempt()
        except Exception as error:
            what = str(error) if isinstance(error, LawBroken) else f"It raised {type(error).__name__}: {error}"
            example = ", ".join(f"{name}={value!r}" for name, value in last.items())
            raise LawBroken(
                f"The {subject.role} {subject.name} breaks the law {self.name!r}: {self.test.__doc__}\n"
                f"{what}\nSmallest example: {example}"
            ) from (None if isinstance(error, LawBroken) else error)


def law(
    role: str, examples: int = 20, applies: Callable[[Any], bool] = lambda _: True, **strategies: st.SearchStrategy[Any]
) -> Callable[[Test], Test]:
    """Declare a function of a part and some drawn arguments to be a law. Its docstring states the law."""

    def declare(test: Test) -> Test:
        LAWS[role].append(Law(test, strategies, examples, applies))
        return test

    return declare


def require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise LawBroken(otherwise)


def require_close(what: str, found: Any, expected: Any, tol: float = 1e-9) -> None:
    """The tolerance is relative to the largest expected entry."""
    found, expected = np.asarray(found, float), np.asarray(expected, float)
    require(found.shape == expected.shape, f"{what} has the shape {found.shape}, not {expected.shape}.")
    errors = np.abs(found - expected)
    if not (errors <= tol * np.abs(expected).max(initial=0.0) + 1e-14).all():
        worst = np.unravel_index(np.argmax(errors), errors.shape)
        place = f" at {list(map(int, worst))}" if worst else ""
        raise LawBroken(f"{what}{place} is {found[worst]:.8g}, where {expected[worst]:.8g} was expected.")


def require_converged(fit: Any, what: str) -> None:
    """A Fit or Fits. The residual is the core's own check, and not the solver's word."""
    each = max(fit.values(), key=lambda one: one.residual) if isinstance(fit, Mapping) else fit
    require(
        fit.converged is not False,
        f"{what} stopped at the residual {each.residual:.1e}, above tol={each.recipe.tol:g}.",
    )
