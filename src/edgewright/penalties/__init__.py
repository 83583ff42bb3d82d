"""What does an edge cost? Penalties add with `+`."""

from edgewright.core.penalty import Penalty
from edgewright.penalties.l1 import L1
from edgewright.penalties.mc import MC
from edgewright.penalties.tikhonov import Tikhonov

__all__ = ["L1", "MC", "Penalty", "Tikhonov"]
