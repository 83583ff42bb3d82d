"""The defaults, which need no settings."""

from edgewright.extend import Recipe
from edgewright.models import Laplacian, Precision
from edgewright.penalties import L1
from edgewright.selectors import EdgeTests
from edgewright.transforms import Unskew
from edgewright.weightings import Cellwise, Trimmed


def auto() -> Recipe:
    """A robust, self-tuning precision matrix. The default."""
    # The penalty only gives the generous graph from which the edge tests start.
    return Recipe(Precision(), Cellwise(Trimmed()), L1(), selector=EdgeTests(), transform=Unskew())


def auto_laplacian() -> Recipe:
    """A robust, self-tuning Laplacian."""
    return Recipe(Laplacian(), Cellwise(Trimmed()), selector=EdgeTests())
