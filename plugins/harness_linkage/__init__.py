"""Linkage of activity counts and demographics, after Na et al. 2018."""

from harness import Attack, hookimpl
from harness_linkage.attacks.demographics import Demographics


@hookimpl
def harness_attacks() -> list[type[Attack]]:
    return [Demographics]
