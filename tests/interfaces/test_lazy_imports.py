"""A lazy import of the CLI that fails gives an exit status, as any other failure does."""

import subprocess
import sys

import pytest

SCRIPT = """import sys
class FailingFinder:
    def find_spec(self, name, path, target=None):
        if name == {module!r}:
            raise {error}
sys.meta_path.insert(0, FailingFinder())
from tbrl.interfaces.cli.main import run_process
run_process()"""


@pytest.mark.parametrize("module", ["tbrl.interfaces.cli.commands.fit", "tbrl.workbench.check"])
@pytest.mark.parametrize(
    ("error", "expected_status", "expected_last_line"),
    [
        ("MemoryError", 3, "tbrl: out of memory"),
        ("ImportError('failed to map segment')", 3, "tbrl: out of memory or threads: failed to map segment"),
        ("ModuleNotFoundError", 4, "tbrl: internal error: please report it"),
        ("KeyboardInterrupt", 130, ""),
    ],
)
def test_a_failed_import_gets_its_exit_status(module, error, expected_status, expected_last_line):
    command = [sys.executable, "-c", SCRIPT.format(module=module, error=error), "check", "push_freeze"]
    process = subprocess.run(command, capture_output=True, text=True)
    last_line = process.stderr.rstrip().rpartition("\n")[2]
    assert (process.returncode, last_line) == (expected_status, expected_last_line)
