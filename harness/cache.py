"""Where loaded data and finished cells are kept, and how they are keyed and written."""

import hashlib
import json
import os
import uuid
from pathlib import Path
from typing import Any

import platformdirs


def cache_root() -> Path:
    return Path(os.environ.get("HARNESS_CACHE") or platformdirs.user_cache_dir("harness")).expanduser().absolute()


def cache_folder(name: str) -> Path:
    """A part of the cache, which only its owner may read because it holds personal data."""
    folder = cache_root() / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def digest(*parts: Any) -> str:
    """A key for JSON-like values that does not depend on the order of mappings."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def derive_seed(*parts: Any) -> int:
    """An independent 31-bit seed for each purpose, whatever else the scenario holds."""
    return int(digest(*parts), 16) % 2**31


def write_atomically(path: Path, content: bytes) -> None:
    """Readers see the old file or the whole new one, even if this process is killed."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
