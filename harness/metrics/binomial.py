"""The exact binomial test, without the second that importing `scipy.stats` would add to a cached run."""

import numpy as np


def binomial_p(hits: int, people: int, chance: float) -> float:
    """Two-sided: the probability of all counts that are no likelier than `hits`."""
    from scipy.special import gammaln, xlog1py, xlogy

    counts = np.arange(people + 1)
    logs = gammaln(people + 1) - gammaln(counts + 1) - gammaln(people - counts + 1)
    logs += xlogy(counts, chance) + xlog1py(people - counts, -chance)
    return min(1.0, float(np.exp(logs[logs <= logs[hits] + 1e-7]).sum()))
