"""Prolog starts the same way whatever the user has configured."""

import json


def test_the_users_prolog_configuration_is_not_loaded(run_python, tmp_path):
    configuration = tmp_path / ".config" / "swi-prolog"
    pack = tmp_path / ".local" / "share" / "swi-prolog" / "pack" / "noisy"
    (configuration / "lib").mkdir(parents=True)
    (pack / "prolog").mkdir(parents=True)
    (configuration / "init.pl").write_text(":- writeln(init), set_prolog_flag(double_quotes, codes).\n")
    (pack / "pack.pl").write_text("name(noisy).\nversion('1.0.0').\n")
    for library in ("apply", "assoc", "lists"):
        (configuration / "lib" / f"{library}.pl").write_text(f":- module({library}, []).\n:- writeln(lib).\n")
    code = """import json, tbrl
from tbrl.engine import Predicate
game = tbrl.load("fill_the_gaps")
avatar = game.step(game.reset(seed=0), "right").sprites()["avatar"]
print(json.dumps([avatar, Predicate("system", "current_prolog_flag")("packs")]))"""
    directories = {"XDG_CONFIG_HOME": str(configuration.parent), "XDG_DATA_HOME": str(pack.parents[2])}
    process = run_python("-c", code, HOME=str(tmp_path), **directories)
    assert (json.loads(process.stdout), process.stderr) == ([[[2, 2]], "false"], "")
