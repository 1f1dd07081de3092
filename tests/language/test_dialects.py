"""Detection of dialects, advice on other readings, and files as other people write them."""

from pathlib import Path

import pytest

import tbrl
from tbrl.errors import IgnoredInputWarning, InputError, InputWarning
from tbrl.language import (
    DIALECTS,
    get_effect_properties,
    get_hierarchy,
    parse,
    parse_level,
    parse_line,
    read_game,
    read_theory,
    to_vgdl,
    validate,
)
from tbrl.language.diagnostics import reject_ignored_input
from tbrl.prior.encoder import encode_theory

CASES = Path(__file__).parents[1] / "cases" / "dialects"
GAME = (CASES / "blank_first_line.txt").read_text()


def write_game(directory, text, level="Af.\n"):
    (directory / "game_lvl0.txt").write_text(level)
    (path := directory / "game.txt").write_text(text)
    return path


@pytest.mark.parametrize(
    ("name", "dialect", "actions", "expected_score"),
    [
        ("over_limit", "colas", "right right", 2),
        ("shooter_turns", "colas", "down", 0),
        ("shooter_turns", None, "down", 0),
        ("leaf_class", "colas", "right right", 0),
        ("tab_indent", "colas", "right", 0),
        ("blank_first_line", "colas", "right", 0),
        ("blank_first_line", "py-vgdl", "right", 0),
        ("undeclared_resource", "colas", "right right", 0),
        ("undeclared_resource", "py-vgdl", "right right", 0),
        ("grid_words", "py-vgdl", "down down", 0),
        ("grid_words", "empa", "down down", 0),
        ("score_effect", None, "right", 3),
    ],
)
def test_cases_are_won_on_the_last_action(name, dialect, actions, expected_score):
    game = tbrl.load(CASES / f"{name}.txt", dialect=dialect)
    assert validate(game.theory) == ()
    assert parse(to_vgdl(game.theory)) == game.theory
    state = game.reset()
    for action in actions.split():
        assert state.outcome is None
        state = game.step(state, action)
    assert (state.outcome, state.score) == ("win", expected_score)


@pytest.mark.parametrize(
    ("original", "replacement", "expected"),
    [
        ("Immovable", "Immovable img=colors/RED", "colas"),
        ("Immovable", "Immovable img = colors/RED", "colas"),
        ("Immovable", "Immovable  # img=colors/RED block_size=3", "gvgai"),
        ("Immovable", "Immovable img=oryx/grass_0", "gvgai"),
        ("BasicGame", "BasicGame block_size=4", "py-vgdl"),
        ("BasicGame", "BasicGame block_size=4 dialect=gvgai", "gvgai"),
        ("BasicGame", "BasicGame dialect=py-vgdl", "py-vgdl"),
        ("BasicGame\n    SpriteSet", "BasicGame block_size=4\n SpriteSet\n  a > img=colors/RED", "colas"),
        ("killSprite", "nothing img=colors/RED", "empa"),
        ("killSprite", "scoreChange value=1", "empa"),
        ("killSprite", "killSprite scoreChange = 1", "gvgai"),
    ],
)
def test_marks_select_the_dialect(original, replacement, expected):
    assert parse(GAME.replace(original, replacement)).dialect == expected


def test_only_colas_takes_colours_from_images():
    assert 'colour("pit","red").' in encode_theory(read_theory(CASES / "img_colours.txt"))
    assert get_hierarchy(read_theory(CASES / "img_colours.txt", "gvgai"))["pit"].colour is None
    theory = parse(GAME.replace("Immovable", "Immovable img=colored_shapes/LIGHTGREEN_STAR"), dialect="colas")
    assert get_hierarchy(theory)["flag"].colour == "LIGHTGREEN"


@pytest.mark.parametrize("dialect", [None, *DIALECTS])
@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("two_players", r":1:11: .*two-player games are not"),
        ("continuous", r":3:\d+: .*continuous physics are not"),
    ],
)
def test_unsupported_games_are_refused_as_such(name, reason, dialect):
    with pytest.raises(InputError, match=reason):
        read_theory(CASES / f"{name}.txt", dialect, validated=False)


def test_a_continuous_class_is_refused_before_an_unknown_one_and_grid_physics_is_accepted(tmp_path):
    with pytest.raises(InputError, match="uses LanderAvatar: games with continuous physics"):
        validate(parse(GAME.replace("MovingAvatar", "Unknown").replace("Immovable", "LanderAvatar")))
    text = GAME.replace("BasicGame", "BasicGame no_players=1").replace(
        "Immovable", "Immovable physicstype=GRID"
    )
    assert read_game(write_game(tmp_path, text))[0][0].dialect == "gvgai"


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("undeclared_resource", "reads cleanly as colas or py-vgdl: select one with --dialect"),
        ("blank_first_line", "reads cleanly as empa or colas or py-vgdl"),
        ("grid_words", "reads cleanly as empa or colas or py-vgdl"),
        ("tab_indent", "line 3 is indented with a tab.*reads cleanly as empa or colas or py-vgdl"),
    ],
)
def test_a_refusal_names_the_dialects_that_read_the_file(name, advice):
    with pytest.raises(InputError, match=advice):
        read_game(CASES / f"{name}.txt")
    with pytest.raises(InputError) as exception_info:
        read_game(CASES / f"{name}.txt", dialect="gvgai")
    assert "reads cleanly" not in exception_info.value.reason


def test_an_ignored_line_names_the_dialects_that_read_it():
    with pytest.warns(InputWarning) as warnings:
        read_game(CASES / "leaf_class.txt")
    assert "reads cleanly as empa or colas or py-vgdl" in str(warnings[0].message)
    with pytest.raises(InputError, match=r"an experiment cannot start.*reads cleanly"):
        reject_ignored_input(*read_game(CASES / "leaf_class.txt")[0])


def test_check_reports_the_advice_in_its_error():
    assert "line 3 is indented with a tab" in tbrl.check(CASES / "tab_indent.txt").error.reason


def test_no_dialect_is_suggested_for_a_mistake_that_all_share(tmp_path):
    with pytest.raises(InputError, match=r"did you mean 'flag'\?\)\n"):
        read_game(write_game(tmp_path, GAME.replace("flag avatar", "flg avatar")))


def test_misaligned_siblings_are_an_error_that_names_a_tab(tmp_path):
    text = GAME.replace("        flag > ", "\t\tflag > ").replace("        avatar >", "\t\t\tavatar >")
    with pytest.raises(InputError, match=r":4:.* sibling on line 3 .* must line up"):
        parse(text, dialect="colas")
    text = GAME.replace("        avatar >", "\t\tavatar >")  # aligned if a tab is 4 columns
    with pytest.raises(InputError, match="line 3 is indented with a tab, which has width 8"):
        read_game(write_game(tmp_path, text), dialect="colas")


@pytest.mark.parametrize("dialect", ["colas", "py-vgdl"])
def test_only_true_and_false_are_booleans(dialect):
    theory = parse(
        GAME.replace("win=True", "win=false").replace("Immovable", "Immovable singleton=true"),
        dialect=dialect,
    )
    assert (theory.terminations[0].params["win"], get_hierarchy(theory)["flag"].singletons) == (True, ())
    assert [type(warning) for warning in validate(theory)] == [IgnoredInputWarning] * 2
    assert validate(parse(GAME.replace("win=True", "win=true"), dialect=dialect)) == ()


@pytest.mark.parametrize(
    ("original", "replacement", "reason"),
    [
        ("killSprite", "nothing", "has no effect 'nothing'"),
        ("killSprite", "changeScore value=1", "has no effect 'changeScore'"),
        ("win=True", "win=True bonus=5", "has no parameter 'bonus'"),
        (" win=True", "", "needs win="),
        ("        A > avatar\n", "", "the level has no avatar"),
        ("flag > Immovable", "flag > Immovable\n            child >", "only groups other kinds"),
    ],
)
def test_colas_refuses_what_its_engine_does(tmp_path, original, replacement, reason):
    with pytest.raises(InputError, match=reason):
        read_game(write_game(tmp_path, GAME.replace(original, replacement)), dialect="colas")


@pytest.mark.parametrize("dialect", ["empa", "colas", "py-vgdl"])
def test_undeclared_names_are_warnings(dialect):
    rules = "ghost avatar > killSprite\n        flag avatar > killIfOtherHasMore resource=flg"
    warnings = validate(parse(GAME.replace("flag avatar > killSprite", rules), dialect=dialect))
    assert ["never fires" in warnings[0].reason, "did you mean 'flag'" in warnings[1].reason] == [True, True]


def test_singleton_is_not_inherited_in_colas():
    text = GAME.replace("flag > Immovable", "group > Immovable singleton=True\n            flag >")
    assert get_hierarchy(parse(text, dialect="empa"))["flag"].singletons == ("group",)
    assert get_hierarchy(parse(text, dialect="colas"))["flag"].singletons == ()


def test_a_parameter_that_the_reference_engine_ignores_does_not_stop_an_experiment(tmp_path):
    path = write_game(tmp_path, GAME.replace("Immovable", "RandomNPC cons=1"))
    with pytest.warns(InputWarning, match="'cons' is ignored"):
        reject_ignored_input(*read_game(path, dialect="colas")[0])


@pytest.mark.parametrize(("dialect", "expected"), [("empa", True), ("colas", False), ("py-vgdl", False)])
def test_effect_properties_depend_on_the_dialect(tmp_path, dialect, expected):
    path = write_game(
        tmp_path, GAME.replace("Immovable", "Resource").replace("killSprite", "collectResource")
    )
    theory = read_theory(path, dialect)
    rule = parse_line("flag avatar > collectResource", theory)
    assert (("removes", "flag") in get_effect_properties(rule, dialect)) is expected
    assert tbrl.check(path, dialect=dialect).biases["attainability"].holds is expected


def test_a_generated_level_has_its_own_mapping():
    [(theory, expected)] = read_game(CASES / "generated.txt")
    assert read_game(CASES / "generated.txt", "generated_glvl.txt")[0][1] == expected
    text = (CASES / "generated_glvl.txt").read_text()
    assert parse_level(text.replace("\n", "\r\n") + "\r\n  \r\n\r\n", theory) == expected
    with pytest.raises(InputError, match="expected a LevelDescription"):
        parse_level(text.replace("LevelDescription", ""), theory)
    with pytest.raises(InputError, match=r"<level>:8:3: .* unknown kind 'flg'"):
        parse_level(text.replace("flag", "flg"), theory)


def test_every_game_of_the_family_has_its_dialect_and_no_ignored_input(corpus):
    for directory in ("colas", "reason-to-play"):
        survey_paths = (corpus.parent / "py-vgdl-family" / directory).glob("*_lvl0.txt")
        pairs = [read_game(str(path).replace("_lvl0", ""), 0)[0] for path in survey_paths]
        assert {theory.dialect for theory, _ in pairs} == {"colas"}
        for theory, level in pairs:
            assert parse(to_vgdl(theory)) == theory
            reject_ignored_input(theory, level)
