"""Small traces of poses."""

import numpy as np

from harness import Example, Segment, Trace
from harness_vr.poses import CHANNELS, UNTRACKED

ROOM = ((0, 8), (0, 2.5), (0, 6))


def standing(*spots, samples=100, hand=None, sessions=None):
    """A recording at each spot of the head. `hand` is the right hand's offset from it."""
    poses = np.tile(np.array(UNTRACKED, float), (len(spots) * samples, 3, 1))
    poses[:, 0, :3] = np.repeat(spots, samples, axis=0)
    if hand is not None:
        poses[:, 2, :3] = poses[:, 0, :3] + hand
    sessions = sessions or [0] * len(spots)
    segments = [Segment(i * samples, (i + 1) * samples, session, i) for i, session in enumerate(sessions)]
    return Trace(poses.reshape(len(poses), -1), 10, "pose", "m", CHANNELS, segments)


def released(defense, *traces, seed=0):
    return list(defense.apply(traces, np.random.default_rng(seed)))


def figure(task, cleans, releases):
    examples = [Example(clean, own, [], []) for clean, own in zip(cleans, releases, strict=True)]
    task.fit(examples)
    return task.metrics(np.mean([task.tally(example) for example in examples], axis=0))[task.metric]
