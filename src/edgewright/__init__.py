"""Learn a sparse graph from a table of samples, even when some of them are bad."""

from edgewright import methods, models, penalties, selectors, solvers, transforms, weightings
from edgewright.api import fit, fit_covariance, fit_covariance_path, fit_path
from edgewright.core.context import Context
from edgewright.core.edges import EdgeRules
from edgewright.core.errors import (
    CollapseError,
    ConvergenceWarning,
    EdgewrightError,
    InputError,
    NoSolutionError,
    SettingError,
)
from edgewright.core.fit import Fit
from edgewright.core.fits import Fits
from edgewright.core.point import Point
from edgewright.core.problem import Problem
from edgewright.core.recipe import Recipe
from edgewright.core.settings import setting
from edgewright.hooks import hookimpl
from edgewright.registry import Registry, get_registry
from edgewright.stability import Stability, bootstrap

__all__ = [
    "CollapseError",
    "Context",
    "ConvergenceWarning",
    "EdgeRules",
    "EdgewrightError",
    "Fit",
    "Fits",
    "InputError",
    "NoSolutionError",
    "Point",
    "Problem",
    "Recipe",
    "Registry",
    "SettingError",
    "Stability",
    "bootstrap",
    "fit",
    "fit_covariance",
    "fit_covariance_path",
    "fit_path",
    "get_registry",
    "hookimpl",
    "methods",
    "models",
    "penalties",
    "selectors",
    "setting",
    "solvers",
    "transforms",
    "weightings",
]
