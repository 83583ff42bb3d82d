"""What does an edge cost? Penalties add with `+`."""

from edgewright.extend import ConcaveJointPenalty, Penalty, ProximalPenalty
from edgewright.penalties.fused import Fused
from edgewright.penalties.group import Group
from edgewright.penalties.joint_log import JointLog
from edgewright.penalties.l1 import L1
from edgewright.penalties.mc import MC
from edgewright.penalties.tikhonov import Tikhonov

__all__ = ["L1", "MC", "ConcaveJointPenalty", "Fused", "Group", "JointLog", "Penalty", "ProximalPenalty", "Tikhonov"]
