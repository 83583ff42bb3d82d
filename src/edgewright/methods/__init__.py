"""Named methods: short functions from the papers' settings to a Recipe."""

from edgewright.methods.automatic import auto, auto_laplacian
from edgewright.methods.joint import fused_glasso, group_glasso, jointly_sparse
from edgewright.methods.laplacian import cgl, gamma_pd_mc, pd_mc, t_laplacian
from edgewright.methods.precision import (
    cellwise_gamma_lasso,
    gamma_lasso,
    generalized_laplacian,
    glasso,
    rank_glasso,
    tlasso,
)

__all__ = [
    "auto",
    "auto_laplacian",
    "cellwise_gamma_lasso",
    "cgl",
    "fused_glasso",
    "gamma_lasso",
    "gamma_pd_mc",
    "generalized_laplacian",
    "glasso",
    "group_glasso",
    "jointly_sparse",
    "pd_mc",
    "rank_glasso",
    "t_laplacian",
    "tlasso",
]
