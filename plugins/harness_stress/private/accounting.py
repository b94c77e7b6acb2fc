"""From noise to ε and back, with Opacus's accountants."""

import math
import warnings
from functools import cache

from opacus.accountants import create_accountant
from scipy.optimize import brentq
from scipy.special import log_ndtr

from harness import ContractError

History = tuple[tuple[float, float, int], ...]  # runs of steps: noise multiplier, sampling rate, and how many
PAPER_SIZE, PAPER_EPOCHS, PAPER_BATCH = 18_900, 1_540, 50
_PRECISION = 0.005  # of ε


@cache
def epsilon_of(history: History, delta: float, accountant: str) -> float:
    """An upper bound. Rényi's bound is quick and loose, and sets the PRV accountant's grid to suit the size of ε."""
    ledger = create_accountant(accountant)
    ledger.history = list(history)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about the range of Rényi orders, and log(0) where everything is sampled
        if accountant == "rdp":
            orders = [1 + 2 ** (power / 4) for power in range(-16, 16)] + [round(2 ** (p / 4)) for p in range(16, 44)]
            return float(ledger.get_epsilon(delta, alphas=orders))
        loose = epsilon_of(history, delta, "rdp")
        try:
            tight = float(ledger.get_epsilon(delta, eps_error=loose * _PRECISION))
        except RuntimeError, ValueError, OverflowError:  # it refuses a grid that it cannot vouch for
            return loose
    return min(loose, tight) if tight > 0 else loose


@cache
def noise_for(epsilon: float, delta: float, rate: float, steps: int, accountant: str) -> float:
    """About the least noise multiplier that keeps to ε."""

    def excess(log_noise: float, name: str) -> float:
        return math.log(epsilon_of(((math.exp(log_noise), rate, steps),), delta, name) / epsilon)

    least, most = math.log(0.05), math.log(1e6)
    if excess(most, "rdp") > 0:
        raise ContractError(f"no noise reaches ε = {epsilon:g} at δ = {delta:g}; raise either")
    found = least if excess(least, "rdp") < 0 else brentq(excess, least, most, ("rdp",), xtol=_PRECISION / 4)
    if accountant != "rdp" and excess(found - 0.7, accountant) > 0 > excess(found, accountant):
        found = brentq(excess, found - 0.7, found, (accountant,), xtol=_PRECISION / 4)
    while excess(found, accountant) > 0:
        found += _PRECISION / 4
    return math.exp(found)


def paper_noise(epsilon: float, delta: float) -> float:
    """What the paper's accounting asks for: Rényi's bound on 18,900 records, where about 500 windows exist."""
    return noise_for(epsilon, delta, PAPER_BATCH / PAPER_SIZE, PAPER_EPOCHS * PAPER_SIZE // PAPER_BATCH, "rdp")


@cache
def group_epsilon(history: History, size: int, delta: float) -> float:
    """For `size` units together, at the same δ, as though all were sampled in every step.

    The steps then add up to one Gaussian mechanism, whose δ has a closed form (Balle and Wang 2018).
    """
    shift = size * math.sqrt(sum(steps / noise**2 for noise, _, steps in history))

    def excess(epsilon: float) -> float:
        upper, lower = (log_ndtr(sign * shift / 2 - epsilon / shift) for sign in (1, -1))
        return math.exp(upper) - math.exp(min(0, epsilon + lower)) - delta

    return float(brentq(excess, 0, shift * (shift / 2 + 40))) if excess(0) > 0 else 0.0
