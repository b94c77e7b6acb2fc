import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings

SHARED = Path(__file__).parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("HARNESS_CACHE", str(folder))
    return folder


@pytest.fixture
def real_data(monkeypatch):
    """Call it with a dataset's name: it sets HARNESS_DATA and returns that dataset's folder."""

    def unpack(name):
        script, given = SHARED / "data" / "unpack", os.environ.get("HARNESS_DATA")
        if given and (Path(given) / name).is_dir():
            return Path(given) / name
        if not script.exists():
            if os.environ.get("CI") and SHARED.exists():
                pytest.fail(f"{script} is missing, so the real recordings cannot be tested")
            pytest.skip(f"needs the {name} recordings under HARNESS_DATA")
        folder = subprocess.run(["bash", script, name], check=True, capture_output=True, text=True).stdout.strip()
        monkeypatch.setenv("HARNESS_DATA", folder)
        return Path(folder) / name

    return unpack
