"""Learn a sparse graph from a table of samples, even when some of them are bad."""

import importlib
from typing import TYPE_CHECKING, Any

from edgewright import methods, models, penalties, selectors, solvers, transforms, weightings
from edgewright.api import fit, fit_covariance, fit_covariance_path, fit_path
from edgewright.composing import read_recipe, recipe_from_dict
from edgewright.core.context import Context
from edgewright.core.edges import EdgeRules
from edgewright.core.errors import (
    CollapseError,
    ConvergenceWarning,
    EdgewrightError,
    InputError,
    NoSolutionError,
    PartError,
    SettingError,
)
from edgewright.core.point import Point
from edgewright.core.problem import Problem
from edgewright.core.recipe import Recipe
from edgewright.core.settings import Chosen, setting
from edgewright.hooks import hookimpl
from edgewright.parallel import cluster
from edgewright.plain import recipe_to_dict
from edgewright.registry import Registry, get_registry
from edgewright.results.fit import Fit
from edgewright.results.fits import Fits
from edgewright.stability import Stability, bootstrap

if TYPE_CHECKING:
    from edgewright.estimator import GraphLearner as GraphLearner
    from edgewright.io.read import read as read
    from edgewright.results.saved import load as load
    from edgewright.study.runner import compare as compare

#: Names that load when first used, because they are slow to import or need an extra.
_LAZY = {"GraphLearner": "estimator", "compare": "study.runner", "load": "results.saved", "read": "io.read"}

__all__ = [
    "Chosen",
    "CollapseError",
    "Context",
    "ConvergenceWarning",
    "EdgeRules",
    "EdgewrightError",
    "Fit",
    "Fits",
    "InputError",
    "NoSolutionError",
    "PartError",
    "Point",
    "Problem",
    "Recipe",
    "Registry",
    "SettingError",
    "Stability",
    "bootstrap",
    "cluster",
    "fit",
    "fit_covariance",
    "fit_covariance_path",
    "fit_path",
    "get_registry",
    "hookimpl",
    "methods",
    "models",
    "penalties",
    "read_recipe",
    "recipe_from_dict",
    "recipe_to_dict",
    "selectors",
    "setting",
    "solvers",
    "transforms",
    "weightings",
]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'edgewright' has no attribute {name!r}")
    return getattr(importlib.import_module(f"edgewright.{_LAZY[name]}"), name)
