from typing import NamedTuple

import pytest

from harness import Recording
from harness_basics.datasets.table import Table


class Loaded(NamedTuple):
    recordings: list[Recording]
    notes: str

    def content(self):
        """Everything but the notes, in a form that compares with ==."""
        return [
            (r.person, r.session, r.label, r.start, r.trace.rate, r.trace.segments, r.trace.values.tolist())
            for r in self.recordings
        ]


@pytest.fixture(scope="session")
def load():
    def load(dataset):
        dataset.check()
        items = list(dataset.load())
        notes = "\n".join(item for item in items if isinstance(item, str))
        return Loaded([item for item in items if isinstance(item, Recording)], notes)

    return load


@pytest.fixture(scope="session")
def read(load, tmp_path_factory):
    """Load a table from bytes, text or rows of (id, t, x[, label]). Columns default to `id`, `t` and `x`."""

    def read(content=None, **settings):
        if isinstance(content, list):
            header = ("id", "t", "x", "label")[: len(content[0])]
            settings = {"label": "label" if "label" in header else None} | settings
            content = "".join(",".join(map(str, row)) + "\n" for row in [header, *content])
        if content is not None:
            settings["path"] = tmp_path_factory.mktemp("table") / "study.csv"
            settings["path"].write_bytes(content if isinstance(content, bytes) else content.encode())
        return load(Table(**{"subject": "id", "time": "t", "signals": ["x"]} | settings))

    return read
