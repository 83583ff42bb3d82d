"""What is expected of a row, before the graph?"""

from edgewright.extend import Mean
from edgewright.means.covariates import Covariates
from edgewright.means.intercept import Intercept
from edgewright.means.series import Series, adjusting

__all__ = ["Covariates", "Intercept", "Mean", "Series", "adjusting"]
