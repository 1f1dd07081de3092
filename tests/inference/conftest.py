import pytest


@pytest.fixture
def learn_game(build_game, create_simulator):
    def learn_from_scripts(dialect, kinds, rules, level, *scripts, terminations="", options="", mapping=""):
        game = build_game(dialect, kinds, rules, level, terminations, options, mapping)
        return create_simulator(dialect).run_scripts(game, *scripts)

    return learn_from_scripts
