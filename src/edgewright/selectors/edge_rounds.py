"""The rounds of the edge tests, in which groups also learn from each other."""

import logging
import math

import numpy as np

from edgewright.extend import Flags, Floats
from edgewright.selectors.edge_beliefs import EdgeBeliefs

logger = logging.getLogger("edgewright")

_MAX_ROUNDS = 20
#: The share of each round's change that is taken. Pairs that compete for one signal would otherwise take turns.
_DAMPING = 0.5
#: The rounds end when the likely edges move by this many standard errors.
_SETTLED = 0.12
_EM_STEPS = 40
#: A group with a lower log-likelihood ratio over "no edges" may be noise, and must not borrow the others' edges.
LEAST_TO_SHARE = 4.0


def propagate(groups: list[EdgeBeliefs]) -> None:
    if not len(groups[0].tested):
        return
    for group in groups:
        group.begin()
    damping, previous = _DAMPING, math.inf
    for count in range(1, _MAX_ROUNDS + 1):
        sharing = [group for group in groups if group.evidence > LEAST_TO_SHARE]
        sharing = sharing if len(sharing) > 1 else []
        followed = {group: group.look(alone=group not in sharing) for group in groups}
        odds = {group: group.odds_by_closeness() if count > 2 else np.ones(group.pairs) for group in groups}
        if sharing:
            _share(sharing, [followed[group] for group in sharing], [odds[group] for group in sharing])
        change = max(group.update(followed[group], odds[group], damping) for group in groups)
        logger.info("Edge tests, round %d: change %.2f", count, change)
        if change < _SETTLED:
            break
        damping, previous = damping * (0.7 if change > previous else 1), change


def _share(groups: list[EdgeBeliefs], followed: list[Flags], odds: list[Floats]) -> None:
    """Change each group's odds by what the others know, and have it follow the pairs that they favour."""
    tested = groups[0].tested
    anywhere = np.sum(followed, axis=0)[tested] > 0
    index, rest = tested[anywhere], tested[~anywhere]
    # The pairs that no group follows all look alike. A sample of them, taken by rank, stands for them all.
    ranked = rest[np.argsort(sum(group.estimates.scores[rest] ** 2 for group in groups))]
    sample = ranked[len(rest) // 600 :: len(rest) // 300 + 1]
    counts = np.r_[np.ones(len(index)), np.full(len(sample), len(rest) / max(len(sample), 1))]
    densities = np.array([group.prior.density for group in groups if group.prior])
    log_ratios = np.array([group.log_ratios(np.r_[index, sample]) for group in groups])
    chances = shared_chances(log_ratios, counts, densities)
    for group, own_followed, own_odds, own in zip(groups, followed, odds, chances, strict=True):
        own_odds[index] *= group.learn(np.r_[index, sample], counts, own)[: len(index)]
        own_followed[index] |= own[: len(index)] > 0.2


def shared_chances(log_ratios: Floats, counts: Floats, densities: Floats) -> Floats:
    """For each group and pair, the chance of an edge given the other groups' evidence alone.

    A pair is either common or not, and each group has one rate of edges among common pairs and another among the rest.
    EM learns these from the pairs' log Bayes factors (K × m), each of which stands for `counts` pairs. Unrelated
    groups come out with equal rates, and then tell each other nothing.
    """
    ratios = np.exp(np.clip(log_ratios, -30, 30))
    common = float(densities.mean())
    rates = np.stack([np.full(len(densities), 0.7), 0.3 * densities])[:, :, None]
    for _ in range(_EM_STEPS):
        likelihoods = 1 - rates + rates * ratios
        evidence = np.log(likelihoods[0] / likelihoods[1])
        odds = np.log(common / (1 - common)) + evidence.sum(axis=0)
        shares = counts * _logistic(np.stack([odds, -odds]))
        edges = (rates * ratios / likelihoods * shares[:, None]).sum(axis=2)
        # A few imagined pairs lean the common ones towards being in every group, and keep the rates off 0 and 1.
        sizes = shares.sum(axis=1, keepdims=True)
        lean = min(8.0, 0.12 * float(sizes[0, 0]))
        rates = ((edges + np.array([[lean], [0.0]]) + 0.01) / (sizes + np.array([[lean + 0.02], [1.0]])))[:, :, None]
        common = float((shares[0].sum() + 0.5) / (counts.sum() + 1))
    chance = _logistic(odds - evidence)
    return np.asarray(chance * rates[0] + (1 - chance) * rates[1])


def _logistic(values: Floats) -> Floats:
    return np.asarray((1 + np.tanh(values / 2)) / 2)
