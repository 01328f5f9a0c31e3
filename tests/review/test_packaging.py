"""The wheel, built from the sdist as a release is, works away from the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PLACES = {
    "turkscreen": "turkscreen",
    "templates": "turkscreen/templates",
    "sandbox_configs": "turkscreen/sandbox_configs",
}


def files(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A copy of the source, and the wheel made from it, unpacked."""
    source, unpacked = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("unpacked")
    for name in PLACES:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    command = [sys.executable, "-m", "build", "--no-isolation"]
    build = subprocess.run(command, cwd=source, capture_output=True, text=True)
    assert build.returncode == 0, build.stdout + build.stderr
    [wheel] = source.glob("dist/*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(unpacked)
    return source, unpacked


def test_the_wheel_holds_every_module_template_and_preset(built):
    source, unpacked = built
    wanted = {Path(place, file) for name, place in PLACES.items() for file in files(source / name)}
    assert wanted - files(unpacked) == set()


def test_the_demo_runs_from_the_wheel(built, tmp_path):
    _, unpacked = built
    script = """
import sys
from importlib.metadata import distribution

distribution("turkscreen").entry_points["turkscreen"].load()(["demo", "out"], standalone_mode=False)
print(*(m.__file__ for name, m in sys.modules.items() if name.startswith("turkscreen")), sep="\\n")
"""
    demo = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(unpacked)},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert demo.returncode == 0, demo.stderr
    assert {Path(file).is_relative_to(unpacked) for file in demo.stdout.splitlines()} == {True}
    assert (tmp_path / "out" / "decisions.csv").read_text().count(",exclude,0,") > 50
