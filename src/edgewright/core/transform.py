"""The Transform role: on which scale do a recipe's numbers apply?"""

from abc import ABC, abstractmethod

from edgewright.core.arrays import Floats
from edgewright.core.data import Data
from edgewright.core.model import Model


class Transform(ABC):
    """A change of the columns' units ahead of the loop. The fit is reported back in the data's own units."""

    @abstractmethod
    def units(self, data: Data, model: Model) -> Floats | None:
        """What each column is divided by, or None to leave the data as they are."""
