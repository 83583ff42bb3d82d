"""How far is each sample trusted?"""

from edgewright.core.weighting import Evidence, Trust, Weighting
from edgewright.weightings.l1_mahalanobis import L1Mahalanobis
from edgewright.weightings.mahalanobis import Mahalanobis
from edgewright.weightings.student_t import StudentT
from edgewright.weightings.trimmed import Trimmed
from edgewright.weightings.uniform import Uniform

__all__ = ["Evidence", "L1Mahalanobis", "Mahalanobis", "StudentT", "Trimmed", "Trust", "Uniform", "Weighting"]
