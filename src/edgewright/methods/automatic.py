"""The defaults, which need no settings."""

from edgewright.extend import Recipe
from edgewright.means import Series
from edgewright.models import Laplacian, Precision
from edgewright.penalties import L1
from edgewright.selectors import EdgeTests
from edgewright.transforms import Unskew
from edgewright.weightings import Cellwise, Trimmed


def auto(fdr: float = 0.1) -> Recipe:
    """A robust, self-tuning precision matrix. The default."""
    # The penalty only gives the generous graph from which the edge tests start.
    return Recipe(
        Precision(), Cellwise(Trimmed()), L1(), selector=EdgeTests(fdr=fdr), transform=Unskew(), mean=Series()
    )


def auto_laplacian(fdr: float = 1.0) -> Recipe:
    """A robust, self-tuning Laplacian."""
    # Its graph is used whole and must stay connected, so by default it keeps the edges of the best expected F-score.
    return Recipe(Laplacian(), Cellwise(Trimmed()), selector=EdgeTests(fdr=fdr), mean=Series())
