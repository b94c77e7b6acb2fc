"""Finding a dataset that the user has downloaded."""

import os
from pathlib import Path

from harness.errors import InputError


def download_folder(name: str, download: str) -> Path:
    """`$HARNESS_DATA/name`. `download` says where to get the data and on what terms; the error adds "into a folder"."""
    if root := os.environ.get("HARNESS_DATA"):
        return Path(root).expanduser().absolute() / name
    raise InputError(
        f"HARNESS_DATA is not set, so {name} cannot be found. {download} into a folder named {name}. "
        "Then set HARNESS_DATA to the folder above that one, or the dataset's `path` to the folder itself."
    )
