"""On which scale do a recipe's numbers apply?"""

from edgewright.extend import Scale, Transform
from edgewright.transforms.as_given import AsGiven
from edgewright.transforms.normal_scores import NormalScores
from edgewright.transforms.standardise import Standardise
from edgewright.transforms.unskew import Unskew

__all__ = ["AsGiven", "NormalScores", "Scale", "Standardise", "Transform", "Unskew"]
