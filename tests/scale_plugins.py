"""Plugins for the tests of loading in parts and of donors. Worker processes import this module."""

from collections import Counter

import numpy as np

from harness import Dataset, Recording, Trace, kit


class InParts(Dataset):
    name = "in-parts"
    odd_rate: float = 10

    def parts_to_load(self):
        return range(12)

    def load_part(self, part):
        values = np.random.default_rng(part).normal(part % 6, 1, (400, 2))
        yield Recording(f"p{part % 6}", Trace(values, self.odd_rate if part == 11 else 10), str(part // 6))
        yield Counter({"Parts read": 1, "Never": 0})


class InOne(InParts):
    name = "in-one"

    def load(self):
        return super().load()


class Levels(kit.DonorLikeness):
    name = "levels"

    def rows(self, trace):
        return trace.values.reshape(-1, 10, 3).mean(axis=1).repeat(2, axis=1) ** [1, 2, 1, 2, 1, 2]
