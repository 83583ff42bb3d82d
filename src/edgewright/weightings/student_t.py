"""The weights of the multivariate t distribution."""

import attrs
import numpy as np

from edgewright.extend import Chosen, CollapseError, Context, Evidence, Trust, Weighting, setting

#: Lange, Little and Taylor (1989) advise ν = 4. One that is left out also keeps this far above the degenerate ν.
_USUAL_NU, _SAFETY = 4.0, 3


@attrs.frozen
class StudentT(Weighting):
    """τ = (ν + r)/(ν + d), and the scatter (1/n) Σ τ (x − μ)(x − μ)ᵀ (Finegold and Drton, 2011).

    The matrix is an inverse scatter, which differs from the precision by a constant factor.
    """

    nu: Chosen = setting(above=True)

    def weigh(self, evidence: Evidence) -> Trust:
        tau = (self.nu + evidence.dof) / (self.nu + evidence.distances)
        return Trust(tau, float(np.average(tau, weights=evidence.samples.origin.weights)), presence=np.ones(len(tau)))

    def resolve(self, context: Context) -> "StudentT":
        """The likelihood is unbounded if one point holds more than ν/(ν + r) of the rows, so ν must be large enough."""
        n, repeats = context.samples.n_samples, int(np.max(context.samples.screening.duplicates))
        least = context.rank * repeats / (n - repeats)
        if self.nu is None:
            return attrs.evolve(self, nu=max(_USUAL_NU, _SAFETY * least))
        if self.nu <= least:
            cause = f"{repeats} of the {n} rows are identical" if repeats > 1 else f"there are only {n} rows"
            raise CollapseError(
                f"A Student-t fit with nu={self.nu:g} degenerates onto a single point, because {cause} "
                f"for {context.n_nodes} columns. Give a nu above {least:.3g}, leave it out, or use the method 'auto'."
            )
        return self
