"""The package as users get it. Dependencies are borrowed from this environment, so nothing is downloaded."""

import subprocess
import sys
import sysconfig
import venv

from support import NEAREST_MEAN, ROOT, csv_rows


def test_a_wheel_runs_a_bundled_scenario_with_a_plugin_from_another_package(tmp_path):
    def call(*arguments):
        return subprocess.run(arguments, cwd=tmp_path, check=True, capture_output=True, text=True).stdout

    for project in (ROOT, NEAREST_MEAN.parent):
        call(sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", project)  # by way of the sdist
    venv.create(tmp_path / "env")
    python = tmp_path / "env" / "bin" / "python"
    call(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", *tmp_path.glob("dist/*.whl"))
    [packages] = tmp_path.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    assert call(python, "-c", "import harness; print(harness.__file__)").startswith(str(packages))
    printed = call(python.with_name("harness"), "run", "quickstart", "--attack", "nearest-mean", "--defense", "none")
    assert "nearest-mean (naive)" in printed
    [risk] = [row for row in csv_rows(tmp_path / "results" / "quickstart") if row["metric"] == "risk"]
    assert (risk["n"], risk["status"]) == ("10", "ok")
