import numpy as np
from harness import Attack, hookimpl


class NearestMean(Attack):
    """Link each probe to the person whose mean signal is closest."""

    name = "nearest-mean"

    def fit(self, gallery, people):  # traces, and a person number 0..n-1 for each
        means = np.array([trace.values.mean(axis=0) for trace in gallery])
        self.centres = np.array([means[people == p].mean(axis=0) for p in np.unique(people)])

    def score(self, probes):  # one row a probe, one column a person; higher is likelier
        means = np.array([trace.values.mean(axis=0) for trace in probes])
        return -np.linalg.norm(means[:, None] - self.centres, axis=2)


@hookimpl
def harness_attacks():
    return [NearestMean]
