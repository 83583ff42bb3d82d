"""How is one penalised log-determinant problem minimised?"""

from edgewright.extend import JointProblem, Solver
from edgewright.solvers.glasso import Glasso
from edgewright.solvers.newton import Newton
from edgewright.solvers.primal_dual import PrimalDual
from edgewright.solvers.proximal import Proximal
from edgewright.solvers.qp import QP

__all__ = ["QP", "Glasso", "JointProblem", "Newton", "PrimalDual", "Proximal", "Solver"]
