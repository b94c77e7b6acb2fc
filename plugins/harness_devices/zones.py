"""Local time for devices that keep UTC."""

from datetime import UTC, datetime
from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator, Field

from harness_devices.reading import Tally


def _known(name: str | None) -> str | None:
    try:
        return name and ZoneInfo(name).key
    except ZoneInfoNotFoundError, ValueError, OSError:
        raise ValueError(f"'{name}' is no time zone; write one such as Europe/Berlin") from None


TimeZone = Annotated[
    str | None, AfterValidator(_known), Field(description="Where the data was recorded, such as Europe/Berlin")
]


def local(unix_time: float, zone: str | None, tally: Tally) -> datetime:
    tally["Files left in UTC for lack of `time_zone`, so that their days may not begin at midnight"] += not zone
    name = _known(zone)
    return datetime.fromtimestamp(unix_time, ZoneInfo(name) if name else UTC).replace(tzinfo=None)
