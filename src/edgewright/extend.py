"""Everything that a part may use. The built-in parts import nothing else that is private."""

from edgewright.core.context import Context
from edgewright.core.cost import Cost
from edgewright.core.descent import line_search
from edgewright.core.design import Design, DesignedMean, Findings, Forecast, Preview
from edgewright.core.evidence import Evidence
from edgewright.core.joint import JointProblem
from edgewright.core.loop import ROUGH_TOL, Outcome, cost_of, pilot, reweight, settle
from edgewright.core.loss import Loss, PerNode
from edgewright.core.mean import Mean
from edgewright.core.minimising import minimise
from edgewright.core.model import Model, StencilModel
from edgewright.core.penalty import ConcaveJointPenalty, Penalty, ProximalPenalty, Sum, joint_terms
from edgewright.core.plan import Plan
from edgewright.core.point import Point
from edgewright.core.problem import Problem
from edgewright.core.recipe import Recipe
from edgewright.core.reweighting import Graph, evidence_at, iterates
from edgewright.core.scatter import Scatter
from edgewright.core.selector import Candidate, Choice, Selection, Selector
from edgewright.core.solver import Solver, refusal_of
from edgewright.core.transform import Scale, Transform
from edgewright.core.weighting import Trust, Weighting
from edgewright.data.edge_rules import EdgeRules
from edgewright.data.labels import IDENTIFIERS, label_name
from edgewright.data.limits import check_size
from edgewright.data.profile import Profile, median_and_spread
from edgewright.data.samples import Covariance, Data, Origin, Samples, keep_columns, resample
from edgewright.data.screening import Screening, cube_root_variance
from edgewright.data.times import times_in
from edgewright.data.words import place_of
from edgewright.errors import CollapseError, IdenticalColumnsError, InputError, NoSolutionError, SettingError, listing
from edgewright.numerics import kernels
from edgewright.numerics.arrays import Flags, Floats, Indices, Nodes, pair_count, pair_index, working_set
from edgewright.numerics.linalg import factorise, invert, is_singular, log_pseudo_determinant, weighted_slopes
from edgewright.numerics.moments import NORMAL_MAD, Moments, effective_sample_size, weighted_moments
from edgewright.numerics.threads import side_by_side, threads_for
from edgewright.numerics.two_groups import (
    CLEAR_PROBABILITY,
    LEAST_LOG_RATIO,
    EdgePrior,
    Posterior,
    expected_f_scores,
    thinned,
    within_fdr,
)
from edgewright.registry.hooks import hookimpl
from edgewright.registry.names import Registry
from edgewright.settings import Chosen, fields_of, is_tunable, setting

__all__ = [
    "CLEAR_PROBABILITY",
    "IDENTIFIERS",
    "LEAST_LOG_RATIO",
    "NORMAL_MAD",
    "ROUGH_TOL",
    "Candidate",
    "Choice",
    "Chosen",
    "CollapseError",
    "ConcaveJointPenalty",
    "Context",
    "Cost",
    "Covariance",
    "Data",
    "Design",
    "DesignedMean",
    "EdgePrior",
    "EdgeRules",
    "Evidence",
    "Findings",
    "Flags",
    "Floats",
    "Forecast",
    "Graph",
    "IdenticalColumnsError",
    "Indices",
    "InputError",
    "JointProblem",
    "Loss",
    "Mean",
    "Model",
    "Moments",
    "NoSolutionError",
    "Nodes",
    "Origin",
    "Outcome",
    "Penalty",
    "PerNode",
    "Plan",
    "Point",
    "Posterior",
    "Preview",
    "Problem",
    "Profile",
    "ProximalPenalty",
    "Recipe",
    "Registry",
    "Samples",
    "Scale",
    "Scatter",
    "Screening",
    "Selection",
    "Selector",
    "SettingError",
    "Solver",
    "StencilModel",
    "Sum",
    "Transform",
    "Trust",
    "Weighting",
    "check_size",
    "cost_of",
    "cube_root_variance",
    "effective_sample_size",
    "evidence_at",
    "expected_f_scores",
    "factorise",
    "fields_of",
    "hookimpl",
    "invert",
    "is_singular",
    "is_tunable",
    "iterates",
    "joint_terms",
    "keep_columns",
    "kernels",
    "label_name",
    "line_search",
    "listing",
    "log_pseudo_determinant",
    "median_and_spread",
    "minimise",
    "pair_count",
    "pair_index",
    "pilot",
    "place_of",
    "refusal_of",
    "resample",
    "reweight",
    "setting",
    "settle",
    "side_by_side",
    "thinned",
    "threads_for",
    "times_in",
    "weighted_moments",
    "weighted_slopes",
    "within_fdr",
    "working_set",
]
