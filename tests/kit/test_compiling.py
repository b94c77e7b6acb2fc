"""Each test starts fresh interpreters, since compiling and caching happen once in a process."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import harness
from harness import kit

# One small kernel, first on a writable array and then on a read-only one.
SMALL_JOB = """
import numpy as np
from harness import Trace, kit
observed = np.array([True, False, True, True])
for observed.flags.writeable in (True, False):
    assert kit.window_starts(Trace(np.ones((4, 1)), 1), 2, observed=observed).tolist() == [2]
"""
WHOLE_JOB = """
import hashlib
import numpy as np
from harness import Trace, kit
rng = np.random.default_rng(0)
times = np.cumsum(rng.choice([0.019, 0.021, 0.07, 3], 1_200_000, p=[0.5, 0.489, 0.01, 0.001]))
even = kit.resample(times, rng.normal(size=(len(times), 3)), 50)
trace = Trace(even.values, 50, segments=even.segments)
features = kit.window_features(trace.values, kit.window_starts(trace, 100, observed=even.observed), 100, 50)
print([hashlib.sha256(part).hexdigest() for part in (even.values, features, kit.time_bins(trace, 60).total)])
"""
# Root ignores permission bits only by virtue of its capabilities, so a child without them is bound like anyone else.
AS_A_USER = (
    ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if sys.platform != "win32" and not os.geteuid() else []
)


def start(code, *, prefix=(), folder=None, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "XDG_CACHE_HOME"}
    environment |= {name: str(value) for name, value in variables.items()}
    command = [*prefix, sys.executable, "-c", code]
    return subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True)


def output_of(process):
    output, _ = process.communicate(timeout=120)
    assert process.returncode == 0
    return output


@pytest.fixture
def install(tmp_path):
    """A copy of the package with no compiled kernels, which a child imports when it starts in that folder."""
    folder = tmp_path / "site"
    shutil.copytree(Path(harness.__file__).parent, folder / "harness", ignore=shutil.ignore_patterns("__pycache__"))
    return folder


@pytest.fixture
def start_read_only(install):
    """Starts the small job with a read-only install and home folder."""
    if sys.platform == "win32" or (AS_A_USER and not shutil.which("setpriv")):
        pytest.skip("needs permission bits that bind this user")
    paths = [install, *install.rglob("*")]
    for path in paths:
        path.chmod(0o555)
    try:
        if output_of(start("import os; print(os.access('.', os.W_OK))", prefix=AS_A_USER, folder=install)) != "False\n":
            pytest.skip("this user can write to a read-only folder")
        fixed = {"prefix": AS_A_USER, "folder": install, "HOME": install, "NUMBA_CACHE_DIR": "", "NUMBA_DEBUG_CACHE": 1}
        yield lambda **variables: start(SMALL_JOB, **fixed | variables)
    finally:
        for path in paths:
            path.chmod(0o755)


def test_importing_the_kit_loads_neither_numba_nor_scipy():
    code = "import sys; from harness import kit; kit.feature_names(3, 64); print({'numba', 'scipy'} & set(sys.modules))"
    assert output_of(start(code)) == "set()\n"


def test_every_listed_name_exists_and_no_other():
    assert [getattr(kit, name).__name__ for name in dir(kit)] == kit.__all__
    assert not hasattr(kit, "window_feature")


def test_results_are_bit_identical_on_any_number_of_threads():
    assert output_of(start(WHOLE_JOB, NUMBA_NUM_THREADS=1)) == output_of(start(WHOLE_JOB, NUMBA_NUM_THREADS=3))


def test_processes_that_compile_at_once_from_a_read_only_install_leave_one_good_kernel(start_read_only, private_cache):
    for process in [start_read_only() for _ in range(3)]:
        output_of(process)
    assert len(list(private_cache.rglob("*.nbc"))) == 1
    log = output_of(start_read_only())
    assert "data loaded" in log
    assert "saved" not in log


def test_a_read_only_install_caches_in_the_home_folder_by_default(start_read_only, tmp_path):
    output_of(start_read_only(HOME=tmp_path / "home", HARNESS_CACHE=""))
    assert list((tmp_path / "home").rglob("*.nbc"))


def test_kernels_run_with_nowhere_to_cache_them(start_read_only):
    assert "saved" not in output_of(start_read_only(HARNESS_CACHE=""))


def test_a_damaged_cache_is_survived_and_cleared(tmp_path):
    output_of(start(SMALL_JOB, NUMBA_CACHE_DIR=tmp_path))
    (kernel,) = tmp_path.rglob("*.nbc")
    kernel.write_bytes(kernel.read_bytes()[:100])
    output_of(start(SMALL_JOB, NUMBA_CACHE_DIR=tmp_path))
    assert not kernel.exists()


def test_a_change_to_any_file_of_the_kit_recompiles(install):
    options = {"folder": install, "NUMBA_CACHE_DIR": "", "NUMBA_DEBUG_CACHE": 1}
    output_of(start(SMALL_JOB, **options))
    with (install / "harness" / "kit" / "spectra.py").open("a") as file:
        file.write("# changed\n")
    assert "data saved" in output_of(start(SMALL_JOB, **options))
