"""One signal of an Empatica E4 export."""

from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from harness.errors import InputError


def read_e4(file: Path, rate: float, columns: int) -> tuple[float, NDArray[np.float64]]:
    """The start in Unix time, and the samples as the file has them, of shape (samples, columns)."""
    try:
        starts, rates, *rows = file.read_text(encoding="utf-8-sig").strip().splitlines()
        start = _unix_time(starts.split(",")[0].strip())
        if float(rates.split(",")[0]) == rate and rows:
            samples = np.loadtxt(rows, delimiter=",", ndmin=2)
            if samples.shape[1] == columns and np.isfinite(samples).all():
                return start, samples
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from None
    except ValueError:
        pass
    raise InputError(
        f"{file}: expected a line of start times, a line of rates ({rate:g}) and lines of "
        f"{'x,y,z' if columns == 3 else 'one number'}. The file is damaged; export or download it again."
    )


def _unix_time(text: str) -> float:
    """Some publishers write a date and time where the device's own export has a number."""
    return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp() if ":" in text else float(text)
