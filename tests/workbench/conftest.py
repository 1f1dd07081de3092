import io
import sys

import pytest

from tbrl.interfaces.cli.main import main

SPECIAL_NAMES_GAME = """BasicGame unlisted=block
    SpriteSet
        not > MovingAvatar
        Wall > Passive
        clé > Passive
        a"b\\ > Passive
        is > Passive
    InteractionSet
        clé not > bounceForward
        a"b\\ clé > transformTo stype=Wall
        not is > killSprite
    TerminationSet
        SpriteCounter stype=a"b\\ limit=0 win=True
        SpriteCounter stype=not limit=0 win=False
"""


@pytest.fixture
def special_names_game(tmp_path):
    """A game with no level, whose kind names are keywords or need quoting in ASP, Prolog or DOT."""
    path = tmp_path / "l'odd game.vgdl"
    path.write_text(SPECIAL_NAMES_GAME, encoding="utf-8")
    return str(path)


@pytest.fixture
def run_cli(capsys, monkeypatch):
    """A function that runs the CLI in this process, and returns its exit status, stdout and stderr."""

    def run_command(*arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run_command
