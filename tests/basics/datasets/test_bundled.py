import subprocess
import sys
from collections import Counter

import numpy as np
import pytest

from harness_basics.datasets.shoulder import Shoulder
from harness_basics.datasets.synthetic import Synthetic


def test_importing_the_datasets_loads_no_heavy_library():
    code = (
        "import sys; from harness_basics.datasets import shoulder, synthetic, table, wisdm;"
        "sys.exit(len({'polars', 'scipy', 'numba'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_shoulder_has_every_exercise_with_both_arms_in_g(load):
    recordings = load(Shoulder()).recordings
    bouts = Counter((r.person, r.label) for r in recordings)
    assert (len(bouts), set(bouts.values())) == (10 * 7, {2})
    values = np.concatenate([r.trace.values for r in recordings])
    # These figures are of the publisher's float64 file.
    assert values.shape == (244_102, 3)
    assert values.min(axis=0) == pytest.approx([-4.575531, -4.554444, -5.821533], abs=0.0005)
    assert np.median(np.linalg.norm(values, axis=1)) == pytest.approx(1.0702, abs=0.0005)


def test_a_synthetic_cohort_depends_on_its_own_seed_alone(load):
    reseeded = Synthetic(people=2)
    reseeded.seed = 5
    assert load(reseeded).content() == load(Synthetic(people=2)).content()
    assert load(Synthetic(people=2, cohort_seed=1)).content() != load(Synthetic(people=2)).content()
    assert load(Synthetic(people=3)).content()[:12] == load(Synthetic(people=2)).content()


def test_without_identity_everyone_has_the_same_lengths_and_clock(load):
    recordings = load(Synthetic(identity=0)).recordings
    assert len({(r.session, r.label, r.start, r.trace.segments) for r in recordings}) == 2 * 3
    assert len({len(r.trace.values) for r in recordings}) == 3
    assert len({r.start.date() for r in recordings}) == 2


def linked_share(recordings):
    """How often the late half of a recording is nearest, by means and spreads, to its own early half."""
    halves = np.array([[[*h.mean(0), *h.std(0)] for h in np.array_split(r.trace.values, 2)] for r in recordings])
    early, late = (halves / halves.std(axis=(0, 1))).transpose(1, 0, 2)
    return np.mean(np.linalg.norm(late[:, None] - early, axis=2).argmin(axis=1) == np.arange(len(late)))


def test_linking_rises_gradually_from_chance_with_identity(load):
    shares = []
    for identity in (0, 0.3, 0.6, 2):
        walks = load(Synthetic(people=200, sessions=1, identity=identity)).recordings[::3]
        shares.append(np.mean([linked_share(walks[first : first + 10]) for first in range(0, 200, 10)]))
    assert shares[0] == pytest.approx(1 / 10, abs=0.06)
    assert np.diff(shares).min() > 0.08
    assert shares[-1] > 0.8


def test_synthetic_activities_differ_in_vigour(load):
    vigour = {label: [] for label in ("typing", "walking", "jogging")}
    for recording in load(Synthetic()).recordings:
        vigour[recording.label].append(recording.trace.values.std(axis=0).sum())
    assert max(vigour["typing"]) < min(vigour["walking"]) <= max(vigour["walking"]) < min(vigour["jogging"])


def test_a_synthetic_recording_needs_samples():
    with pytest.raises(ValueError, match="at least 2"):
        Synthetic(seconds=0.01).check()
