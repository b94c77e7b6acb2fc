"""How often the true person is named, and how often guessing or luck would do as well."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from harness.scores import Floats, Integers, Scores

PERMUTATIONS = 1999
_SIEVE = 2**22 - 3  # a prime


def hits(scores: Scores, rank: int) -> Floats:
    """Each probe's probability of a true column within `rank`, when ties are broken at random."""
    return _hit_probability(rank - scores.above, scores.tied, scores.tied_true)


def guesses(scores: Scores, rank: int) -> Floats:
    """The same for an attacker who cannot tell anyone apart."""
    true = np.bincount(scores.truth[:, 0], minlength=scores.group.max() + 1)[scores.group]
    return _hit_probability(np.full_like(true, rank), np.full_like(true, len(scores.column_people)), true)


def hits_among(scores: Scores, size: int) -> Floats:
    """Each probe's probability of rank 1 in a random part of the gallery that holds its one true column."""
    from scipy.special import gammaln

    columns = len(scores.column_people)

    def ways(among: Integers) -> Floats:  # to choose `size`, over the ways to choose the true column's rivals
        fits = np.maximum(among, size)
        logs = gammaln(fits + 1) - gammaln(fits - size + 1) - gammaln(columns) + gammaln(columns - size + 1)
        return np.asarray(np.where(among >= size, np.exp(logs) / size, 0))

    # The hockey-stick identity sums over the places that the true column may take among its ties.
    return (ways(columns - scores.above) - ways(columns - scores.above - scores.tied)) / np.maximum(scores.tied, 1)


def members(scores: Scores, outsiders: Sequence[int]) -> Integers:
    """The rows of `scores.owners` whose person can be named: in the gallery, and released."""
    return scores.owners[np.isin(scores.owners[:, 0], scores.truth[:, 0]) & ~np.isin(scores.owners[:, 1], outsiders)]


def by_person(scores: Scores, owners: Integers, figures: Floats, population: int) -> Floats:
    """The mean over each owner's probes, and NaN for everyone else."""
    groups, people = owners.T
    totals = np.bincount(people, np.bincount(scores.group, figures)[groups], population)
    probes = np.bincount(people, np.bincount(scores.group)[groups], population)
    return np.where(probes > 0, totals / np.maximum(probes, 1), np.nan)


def together(owners: Integers) -> float:
    """How many people share the average person's record."""
    return float(np.bincount(owners[:, 0])[owners[:, 0]].mean())


def over_repeats(repeats: Sequence[Floats]) -> Floats:
    """Each person's mean over the repeats that scored them, since a repeat brings no new people."""
    table = np.array(repeats)
    return np.asarray(np.nanmean(table[:, ~np.isnan(table).all(axis=0)], axis=0))


def shuffled_risks(repeats: Sequence[tuple[Scores, Integers]], population: int) -> Floats:
    """Rank-1 rates with the gallery's identities permuted, given each repeat's scores and `members`.

    Every attack and repeat gets the same permutations of people, so that what they share does not average out.
    """
    scored = np.zeros(population)
    for _, owners in repeats:
        scored[np.unique(owners[:, 1])] += 1
    risks = np.zeros(PERMUTATIONS)
    for scores, owners in repeats:
        groups, people = owners.T
        probes = np.bincount(people, np.bincount(scores.group)[groups], population)
        weights = np.bincount(groups, 1 / (probes * scored)[people], scores.group.max() + 1) / np.count_nonzero(scored)
        # What the risk gains if a column turns out to be true for a group, for the pairs where it gains anything.
        columns = len(scores.column_people)
        first = scores.top_scores == scores.top_scores[:, :1]
        pairs, pair = np.unique((scores.group[:, None] * columns + scores.top)[first], return_inverse=True)
        ties = first.sum(axis=1)
        gains = np.bincount(pair, np.repeat(weights[scores.group] / np.maximum(ties, 1), ties))
        # In a large gallery almost no pair gains, and a sieve shows that far faster than a search.
        size = min(_SIEVE, (int(scores.group.max()) + 1) * columns)
        sieve = np.zeros(size, np.bool_)
        sieve[pairs % size] = True
        starts = scores.truth[:, 0] * columns
        for numbers, moved in _all_permutations(scores.column_people.tobytes(), population) if len(pairs) else ():
            wanted = (starts + moved.take(scores.truth[:, 1], axis=1)).ravel()
            likely = np.flatnonzero(sieve[wanted % size])
            found = np.searchsorted(pairs, wanted[likely]) % len(pairs)
            gained = np.where(pairs[found] == wanted[likely], gains[found], 0)
            risks[numbers] += np.bincount(likely // len(starts), gained, len(numbers))
    return risks


@lru_cache(maxsize=2)
def _all_permutations(column_people: bytes, population: int) -> list[tuple[Integers, NDArray[np.unsignedinteger]]]:
    """In batches, each with the numbers of its permutations."""
    people, rng = np.frombuffer(column_people, np.int64), np.random.default_rng(0)
    batches = np.array_split(np.arange(PERMUTATIONS), 1 + population // 100)
    small = np.min_scalar_type(len(people))
    return [(own, _permutations(people, population, len(own), rng).astype(small)) for own in batches if len(own)]


def _permutations(column_people: Integers, population: int, count: int, rng: np.random.Generator) -> Integers:
    """Uniform permutations of the columns that follow permutations of the whole population as far as they can."""
    earlier = np.arange(len(column_people)) - np.searchsorted(column_people, column_people)
    places = column_people + population * earlier  # a person may have several columns
    column_at = np.full(population * (earlier.max() + 1), -1)
    column_at[places] = np.arange(len(places))
    whole = rng.permuted(np.tile(np.arange(len(column_at)), (count, 1)), axis=1)
    moved = whole[:, places]
    rows, columns = np.nonzero(column_at[moved] < 0)
    while len(rows):  # follow each cycle past the people who are not in this gallery
        moved[rows, columns] = whole[rows, moved[rows, columns]]
        outside = column_at[moved[rows, columns]] < 0
        rows, columns = rows[outside], columns[outside]
    return np.asarray(column_at[moved])


def _hit_probability(draws: Integers, tied: Integers, true: Integers) -> Floats:
    """Of at least one true column among `draws` taken from `tied` ones."""
    miss = np.ones(len(tied))
    for taken in range(max(0, int(draws.max()))):
        left = tied - taken
        miss *= np.where((taken < draws) & (left > 0), np.maximum(left - true, 0) / np.maximum(left, 1), 1)
    return 1 - miss
