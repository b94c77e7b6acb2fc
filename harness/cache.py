"""Where loaded data and finished cells are kept, and how they are keyed and written."""

import hashlib
import json
import os
import re
import shutil
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs

from harness.errors import InputError

PARTS = {
    "stores": "the clean recordings, without names",
    "loads": "which store each dataset gave",
    "cells": "each person's scores, and what defenses learned",
    "spools": "data that running cells have no memory for",
    "plots": "drawn figures",
    "kit": "compiled kernels",
}
_OURS = re.compile(r"\.?[0-9a-f]{32}(\.\w+)?|\.partial\w+|kernels-[0-9a-f]{12}")


def cache_root() -> Path:
    return Path(os.environ.get("HARNESS_CACHE") or platformdirs.user_cache_dir("harness")).expanduser().absolute()


def cache_folder(name: str) -> Path:
    """A part of the cache, which only its owner may enter: it holds personal data, and objects that get unpickled."""
    cache_root().mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder := cache_root() / name).mkdir(mode=0o700, exist_ok=True)
    if hasattr(os, "geteuid"):
        if (status := folder.stat()).st_uid != os.geteuid():
            raise InputError(f"{folder} belongs to another user. Set HARNESS_CACHE to a folder of your own.")
        if status.st_mode & 0o077:
            folder.chmod(0o700)
    return folder


def cache_sizes() -> dict[str, int]:
    """Bytes in each of `PARTS`."""
    sizes = dict.fromkeys(PARTS, 0)
    for name in PARTS:
        for folder, _, files in (cache_root() / name).walk():
            for file in files:
                with suppress(FileNotFoundError):  # a run may be at work
                    sizes[name] += (folder / file).lstat().st_size
    return sizes


def clear_cache() -> None:
    """Only what a run wrote, since HARNESS_CACHE may name a folder that holds other things."""
    for name in PARTS:
        for path in (cache_root() / name).glob("*"):
            if _OURS.fullmatch(path.name):
                shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()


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
