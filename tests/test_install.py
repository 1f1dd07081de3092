"""A wheel built from the source distribution is complete, and runs outside the checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def install_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("install")
    # With no target named, `build` makes the sdist and then builds the wheel from it.
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "--outdir", directory, ROOT], check=True)
    (wheel,) = directory.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(directory / "site")
    return directory / "site"


def list_files(directory):
    return {path.relative_to(directory) for path in directory.rglob("*") if path.is_file()}


@pytest.mark.slow
def test_wheel_contains_the_data_and_runs_outside_the_checkout(install_directory, tmp_path):
    for directory in ("asp", "prolog", "grammars", "games"):
        assert list_files(install_directory / "tbrl" / directory) == list_files(ROOT / directory) != set(), (
            directory
        )
    assert (install_directory / "tbrl" / "py.typed").exists()

    code = "import tbrl; g = tbrl.load('push_freeze'); print(g.step(g.reset(), 'up').score, tbrl.__file__)"
    environment = os.environ | {"PYTHONPATH": str(install_directory)}
    output = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment, text=True)
    assert output.strip() == f"0 {install_directory / 'tbrl' / '__init__.py'}"
