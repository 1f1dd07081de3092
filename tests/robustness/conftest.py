import os
import subprocess
import sys

import pytest


@pytest.fixture
def run_python(tmp_path):
    """Return a function that runs a Python subprocess in `tmp_path`."""

    def run_subprocess(*arguments, stdin="", **environment):
        return subprocess.run(
            [sys.executable, *map(str, arguments)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            cwd=tmp_path,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"} | environment,
            timeout=240,
        )

    return run_subprocess


@pytest.fixture
def write_game(tmp_path):
    """Return a function that writes g.vgdl, with the avatar `me` and kinds k0, k1, ..., and its level."""

    def write_files(
        kinds=2, rules=("k0 me > killSprite",), level="A..0\n.1..\n", parent=False, root="unlisted=block"
    ):
        indent = "   " if parent else "  "
        lines = [f"BasicGame {root}", " SpriteSet", "  me > MovingAvatar", *["  all > Passive"] * parent]
        lines += [f"{indent}k{index} > Passive" for index in range(kinds)]
        lines += [
            " LevelMapping",
            "  A > me",
            *(f"  {chr(48 + index + 200 * (index > 9))} > k{index}" for index in range(kinds)),
        ]
        lines += [" InteractionSet", *(f"  {rule}" for rule in rules)]
        lines += [" TerminationSet", "  SpriteCounter stype=k0 limit=0 win=True"]
        (tmp_path / "g.vgdl").write_text("\n".join(lines), "utf-8")
        (tmp_path / "g_lvl0.txt").write_text(level, "utf-8")

    return write_files
