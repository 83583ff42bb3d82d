"""Which matrices are allowed?"""

from edgewright.core.model import Model, StencilModel
from edgewright.models.generalized_laplacian import GeneralizedLaplacian
from edgewright.models.laplacian import Laplacian
from edgewright.models.precision import Precision

__all__ = ["GeneralizedLaplacian", "Laplacian", "Model", "Precision", "StencilModel"]
