from collections import namedtuple
from datetime import datetime

import numpy as np
import pytest

from harness import Recording

Loaded = namedtuple("Loaded", "recordings notes warnings trace times")


def _load(cls, path, **parameters):
    """With the first recording's trace, and its samples' local times in seconds since 1970."""
    items = list(cls(path=path, **parameters).load())
    recordings, notes, warnings = (
        [one for one in items if isinstance(one, kind)] for kind in (Recording, str, Warning)
    )
    trace, times = recordings[0].trace, []
    time = (recordings[0].start - datetime(1970, 1, 1)).total_seconds()
    for segment in trace.segments:
        time += segment.gap or 0
        times.append(time + np.arange(segment.length) / trace.rate)
        time += segment.length / trace.rate
    return Loaded(recordings, notes, list(map(str, warnings)), trace, np.concatenate(times))


@pytest.fixture
def load():
    return _load


@pytest.fixture
def read(tmp_path):
    """Loads bytes as the one file of the person p1."""

    def read(cls, content, **parameters):
        (tmp_path / f"p1{cls.suffix}").write_bytes(content)
        return _load(cls, tmp_path / f"{{subject}}{cls.suffix}", **parameters)

    return read


@pytest.fixture
def sample(real_data):
    return lambda name: next(real_data("devices").glob(f"*/{name}")).read_bytes()
