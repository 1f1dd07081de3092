"""The probability of a query under the beliefs that an agent already has."""

import math
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from tbrl.inference.particle import Particle
from tbrl.inference.sampling.arrays import Flags, Indices
from tbrl.inference.sampling.marginals import Marginals
from tbrl.prior import Prior, evaluate_theory
from tbrl.prior.base_measure import build_scorer
from tbrl.prior.class_candidates import ClassDistribution
from tbrl.prior.compiler.query_compiler import Query, add_queries


def estimate_from_population(
    query: Query, marginals: Marginals, classes: Sequence[ClassDistribution], obstacles: Collection[str]
) -> float:
    """Return the weight of the sampled theories in which `query` holds. Each gets a draw from `classes`."""
    scorer = build_scorer(marginals.measure, (query.file,), tuple(kind for each in classes for kind in each))
    rng = np.random.default_rng(0)

    def evaluate_query(theories: Indices) -> Flags:
        quantiles = (np.arange(len(theories)) + 0.5) / len(theories)
        class_columns = [
            rng.permutation(
                scorer.get_class_indices(each)[
                    np.searchsorted(np.cumsum(list(each.values()))[:-1], quantiles)
                ]
            )
            for each in classes
        ]
        return scorer.count_violations(np.column_stack([theories, *class_columns]), obstacles)[:, 0] > 0

    return marginals.compute_probability(evaluate_query)


def estimate_from_particles(query: Query, particles: Iterable[Particle], obstacles: Collection[str]) -> float:
    prior = add_queries(Prior((), {}), [query])
    return min(
        1.0,
        math.fsum(each.weight for each in particles if evaluate_theory(each.theory, prior, obstacles).broken),
    )
