"""Which setting, or which set of edges, is best?"""

from edgewright.extend import Candidate, Choice, Selection, Selector
from edgewright.selectors.cross_validation import CrossValidation
from edgewright.selectors.ebic import EBIC
from edgewright.selectors.edge_tests import EdgeTests
from edgewright.selectors.external import External
from edgewright.selectors.search import Path, StrengthSelector, Trials
from edgewright.selectors.stars import StARS
from edgewright.selectors.tunable import first_guess

__all__ = [
    "EBIC",
    "Candidate",
    "Choice",
    "CrossValidation",
    "EdgeTests",
    "External",
    "Path",
    "Selection",
    "Selector",
    "StARS",
    "StrengthSelector",
    "Trials",
    "first_guess",
]
