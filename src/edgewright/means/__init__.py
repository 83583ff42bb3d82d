"""What is expected of a row, before the graph?"""

from edgewright.extend import Mean
from edgewright.means.intercept import Intercept

__all__ = ["Intercept", "Mean"]
