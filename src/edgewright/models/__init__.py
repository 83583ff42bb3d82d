"""Which matrices are allowed?"""

from edgewright.extend import Model, StencilModel
from edgewright.models.generalized_laplacian import GeneralizedLaplacian
from edgewright.models.laplacian import Laplacian
from edgewright.models.precision import Precision
from edgewright.models.symmetric import Symmetric

__all__ = ["GeneralizedLaplacian", "Laplacian", "Model", "Precision", "StencilModel", "Symmetric"]
