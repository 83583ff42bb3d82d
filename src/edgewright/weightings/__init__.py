"""How far is each sample trusted?"""

from edgewright.extend import Evidence, Trust, Weighting
from edgewright.weightings.cellwise import Cellwise
from edgewright.weightings.l1_mahalanobis import L1Mahalanobis
from edgewright.weightings.mahalanobis import Mahalanobis
from edgewright.weightings.pairwise_gamma import PairwiseGamma
from edgewright.weightings.student_t import StudentT
from edgewright.weightings.trimmed import Trimmed
from edgewright.weightings.uniform import Uniform

__all__ = [
    "Cellwise",
    "Evidence",
    "L1Mahalanobis",
    "Mahalanobis",
    "PairwiseGamma",
    "StudentT",
    "Trimmed",
    "Trust",
    "Uniform",
    "Weighting",
]
