"""What groups tell each other about their edges."""

import numpy as np

from edgewright.extend import Flags, Floats
from edgewright.selectors.edge_tests.beliefs import EdgeBeliefs

#: This many of the pairs that no group follows stand for them all.
_SAMPLED_PAIRS = 300
#: A group follows a pair that the others give this chance.
_PROMISING = 0.2
#: EM starts with this share of the edges among the common pairs.
_FIRST_RATE, _EM_STEPS = 0.7, 40
#: Imagined pairs lean the common ones towards being in every group: at most so many, and this share of them.
_LEAN, _LEAN_SHARE = 8.0, 0.12
#: A trace of imagined edges, and a bound on log Bayes factors, keep the rates off 0 and 1.
_TRACE, _CERTAIN = 0.01, 30


def share(groups: list[EdgeBeliefs], followed: list[Flags]) -> None:
    """Change each group's odds by what the others know, and have it follow the pairs that they favour."""
    tested = groups[0].tested
    anywhere = np.sum(followed, axis=0)[tested] > 0
    index, rest = tested[anywhere], tested[~anywhere]
    # The pairs that no group follows all look alike. A sample of them, taken by rank, stands for them all.
    ranked = rest[np.argsort(sum(group.scores[rest] ** 2 for group in groups))]
    sample = ranked[len(rest) // _SAMPLED_PAIRS // 2 :: len(rest) // _SAMPLED_PAIRS + 1]
    counts = np.r_[np.ones(len(index)), np.full(len(sample), len(rest) / max(len(sample), 1))]
    densities = np.array([group.prior.density for group in groups])
    log_ratios = np.array([group.log_bayes_factors(np.r_[index, sample]) for group in groups])
    chances = shared_chances(log_ratios, counts, densities)
    for group, own_followed, own in zip(groups, followed, chances, strict=True):
        group.odds[index] *= group.learn(np.r_[index, sample], counts, own)[: len(index)]
        own_followed[index] |= own[: len(index)] > _PROMISING


def shared_chances(log_ratios: Floats, counts: Floats, densities: Floats) -> Floats:
    """For each group and pair, the chance of an edge given the other groups' evidence alone.

    A pair is either common or not, and each group has one rate of edges among common pairs and another among the rest.
    EM learns these from the pairs' log Bayes factors (K × m), each of which stands for `counts` pairs. Unrelated
    groups come out with equal rates, and then tell each other nothing.
    """
    ratios = np.exp(np.clip(log_ratios, -_CERTAIN, _CERTAIN))
    common = float(densities.mean())
    rates = np.stack([np.full(len(densities), _FIRST_RATE), (1 - _FIRST_RATE) * densities])[:, :, None]
    for _ in range(_EM_STEPS):
        likelihoods = 1 - rates + rates * ratios
        evidence = np.log(likelihoods[0] / likelihoods[1])
        odds = np.log(common / (1 - common)) + evidence.sum(axis=0)
        shares = counts * _logistic(np.stack([odds, -odds]))
        edges = (rates * ratios / likelihoods * shares[:, None]).sum(axis=2)
        sizes = shares.sum(axis=1, keepdims=True)
        lean = min(_LEAN, _LEAN_SHARE * float(sizes[0, 0]))
        rates = ((edges + np.array([[lean], [0.0]]) + _TRACE) / (sizes + np.array([[lean + 2 * _TRACE], [1.0]])))[
            :, :, None
        ]
        common = float((shares[0].sum() + 1 / 2) / (counts.sum() + 1))
    chance = _logistic(odds - evidence)
    return np.asarray(chance * rates[0] + (1 - chance) * rates[1])


def _logistic(values: Floats) -> Floats:
    return np.asarray((1 + np.tanh(values / 2)) / 2)
