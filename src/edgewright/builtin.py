"""The built-in methods and parts, registered through the same hook as any plugin's."""

from typing import TYPE_CHECKING

from edgewright import means, methods, models, penalties, scatters, selectors, solvers, transforms, weightings
from edgewright.registry.hooks import hookimpl

if TYPE_CHECKING:
    from edgewright.registry.names import Registry


@hookimpl
def edgewright_register(registry: "Registry") -> None:
    for name in methods.__all__:
        registry.add_method(name.replace("_", "-"), getattr(methods, name))

    registry.add_model("laplacian", models.Laplacian)
    registry.add_model("precision", models.Precision)
    registry.add_model("generalized-laplacian", models.GeneralizedLaplacian)
    registry.add_model("symmetric", models.Symmetric)

    registry.add_mean("intercept", means.Intercept)
    registry.add_mean("covariates", means.Covariates)
    registry.add_mean("series", means.Series)

    registry.add_scatter("em", scatters.EM)
    registry.add_scatter("pairwise-gamma", scatters.PairwiseGamma)

    registry.add_weighting("uniform", weightings.Uniform)
    registry.add_weighting("mahalanobis", weightings.Mahalanobis)
    registry.add_weighting("l1-mahalanobis", weightings.L1Mahalanobis)
    registry.add_weighting("student-t", weightings.StudentT)
    registry.add_weighting("trimmed", weightings.Trimmed)
    registry.add_weighting("cellwise", weightings.Cellwise)
    registry.add_weighting("pairwise-gamma", weightings.PairwiseGamma)

    registry.add_penalty("l1", penalties.L1)
    registry.add_penalty("mc", penalties.MC)
    registry.add_penalty("tikhonov", penalties.Tikhonov)
    registry.add_penalty("group", penalties.Group)
    registry.add_penalty("fused", penalties.Fused)
    registry.add_penalty("joint-log", penalties.JointLog)

    registry.add_solver("newton", solvers.Newton)
    registry.add_solver("pd-mc", solvers.PrimalDual)
    registry.add_solver("qp", solvers.QP)
    registry.add_solver("glasso", solvers.Glasso)
    registry.add_solver("proximal", solvers.Proximal)

    registry.add_selector("ebic", selectors.EBIC)
    registry.add_selector("cv", selectors.CrossValidation)
    registry.add_selector("stars", selectors.StARS)
    registry.add_selector("edge-tests", selectors.EdgeTests)
    registry.add_selector("external", selectors.External)

    registry.add_transform("as-given", transforms.AsGiven)
    registry.add_transform("standardise", transforms.Standardise)
    registry.add_transform("normal-scores", transforms.NormalScores)
    registry.add_transform("unskew", transforms.Unskew)
