"""What a format gives for one file, and how its faults are reported."""

import struct
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harness import InputError

type Tally = Counter[str]
type Times = NDArray[np.float64]

CUT_SHORT = "Files cut short, read up to the cut"
CORRUPT = "Corrupt blocks left out"
UNREADABLE = "Unreadable rows left out"
STEPPED_BACK = "Times that a clock stepped back, which starts a new recording"
FAULTS = (CUT_SHORT, CORRUPT, UNREADABLE, STEPPED_BACK)  # for these, the terminal names the file

EPOCH = datetime(1970, 1, 1)


class Header(NamedTuple):
    """What the top of a file says, which is quick to read."""

    rate: float
    identifiers: Sequence[str] = ()  # the names of fields
    place: str = ""  # on the body, if stated
    kind: str = "acceleration"
    units: str = "g"
    channels: tuple[str, ...] = ("x", "y", "z")


class Reading(NamedTuple):
    """A file's samples. A row with NaN is missing."""

    origin: datetime  # local
    times: Times  # seconds since the origin
    values: NDArray[np.floating[Any]]


def from_blocks(starts: ArrayLike, size: int, rate: float, values: NDArray[np.floating[Any]]) -> Reading:
    """Blocks of `size` samples that start at these local seconds since 1970. The last may be short."""
    seconds = np.asarray(starts, np.float64)
    times = (seconds - seconds[0])[:, None] + np.arange(size) / rate
    return Reading(EPOCH + timedelta(seconds=seconds[0]), times.ravel()[: len(values)], values)


def head(file: Path, size: int) -> bytes:
    with file.open("rb") as stream:
        return stream.read(size)


def fields(text: bytes, separator: str) -> dict[str, str]:
    """Lines of a name and a value, without padding. Of two with one name, the first counts."""
    pairs = (line.partition(separator) for line in reversed(text.decode("latin-1").split("\n")))
    return {name.strip("\xef\xbb\xbf "): value.strip("\0\r, ") for name, _, value in pairs}


def filled(found: Mapping[str, str], names: Sequence[str]) -> list[str]:
    return [name for name in names if found.get(name)]


def no_samples(file: Path) -> InputError:
    return InputError(f"{file} holds no samples: it is empty or cut short. Copy it again, or move it away.")


@contextmanager
def explained(file: Path, title: str) -> Iterator[None]:
    """Turns whatever a damaged file makes a decoder raise into one message."""
    try:
        if not file.stat().st_size:
            raise no_samples(file)
        yield
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror or error}.") from error
    except (ValueError, LookupError, ArithmeticError, EOFError, BadZipFile, struct.error, zlib.error) as error:
        raise InputError(
            f"{file} cannot be read as {title}: it is cut short, damaged or of another format. "
            "Copy it again, or move it away."
        ) from error
