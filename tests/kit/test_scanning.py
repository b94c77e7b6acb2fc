"""The compiled reader of tidy rows, against Python's own reading of numbers and dates."""

from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

from harness.kit.tables.scanning import scan
from harness.kit.tables.sources import TextSource


def scanned(text, separator=",", mark="."):
    source = TextSource(Path(), {"id": 0, "t": 1, "x": 3}, separator, 4, 1, "utf-8")
    return scan(text if isinstance(text, bytes) else text.encode(), source, ["x"], "t", mark)


@pytest.mark.parametrize(("separator", "mark", "end"), [(",", ".", "\n"), (";", ",", "\r\n")])
def test_numbers_are_those_that_python_reads(separator, mark, end):
    rng = np.random.default_rng(0)
    values = (rng.uniform(1, 10, 500) * rng.choice([-1, 1], 500) * 10.0 ** rng.integers(-4, 5, 500)).tolist()
    samples = [form.format(value) for value in values for form in ("{!r}", "{:.4f}", "{:.0f}", "{:.6E}")]
    times = [f"{1.7e9 + i / 32:.5f}" if i % 2 else str(1_700_000_000_123_456_789 + 997 * i) for i in range(2000)]
    rows = [("Zoë" if i < 5 else '"a b"', t, "unread", x) for i, (t, x) in enumerate(zip(times, samples, strict=True))]
    found = scanned("".join(separator.join(row).replace(".", mark) + end for row in rows), separator, mark)
    assert found.values.tobytes() == np.array([float(x) for x in samples], np.float32).tobytes()
    assert found.time.to_list() == [float(t) for t in times]
    assert (found.names["id"][0], found.names["id"][1].tolist()) == (["Zoë", "a b"], [5, 1995])


def test_date_times_are_those_that_python_reads():
    times = [datetime(1999, 12, 25) + i * timedelta(days=3, seconds=4321.125) for i in range(3000)]
    found = scanned("".join(f"a,{time.isoformat(' T'[i % 2])},,\n" for i, time in enumerate(times)))
    assert found.time.to_list() == times
    assert np.isnan(found.values).all()


@pytest.mark.parametrize(
    "row",
    [
        *(f"a,1,,{x}\n" for x in ("NA", "1 ", "-", "1e", "1e999", "1.2.3", '"1,5"', "1,5", "9" * 30, "1\r2")),
        *(
            f"a,{t},,1\n"
            for t in ("", "2023-02-29 00:00:00", "2024-01-31", "2024-01-31 10:00:00Z", "1.2345678901234567")
        ),
        *(
            "\n",
            "a,1\n",
            '"a\nb",1,,1\n',
            '"a""b",1,,1\n',
            "a,1,,1",
            "a,1,,1\na,2024-01-31 10:00:00,,1\n",
            b"\xff,1,,1\n",
        ),
    ],
)
def test_anything_unusual_is_left_to_polars(row):
    assert scanned(row) is None
