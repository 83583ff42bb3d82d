"""What matrix does the solver get, and how much information does it hold on each pair?"""

from edgewright.extend import Moments, Scatter
from edgewright.scatters.em import EM
from edgewright.scatters.pairwise_gamma import PairwiseGamma

__all__ = ["EM", "Moments", "PairwiseGamma", "Scatter"]
