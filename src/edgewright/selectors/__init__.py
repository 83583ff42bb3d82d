"""Which strength, or which set of edges, is best?"""

from edgewright.core.selector import Candidate, Choice, Selection, Selector
from edgewright.selectors.cross_validation import CrossValidation
from edgewright.selectors.ebic import EBIC
from edgewright.selectors.edge_tests import EdgeTests
from edgewright.selectors.search import Path, StrengthSelector, Trials, first_guess
from edgewright.selectors.stars import StARS

__all__ = [
    "EBIC",
    "Candidate",
    "Choice",
    "CrossValidation",
    "EdgeTests",
    "Path",
    "Selection",
    "Selector",
    "StARS",
    "StrengthSelector",
    "Trials",
    "first_guess",
]
