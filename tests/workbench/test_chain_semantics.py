"""The forward chain against the engine: conversions in a stack, terminations on sums, and placed kinds."""

import shutil
from pathlib import Path
from random import Random

import pytest

import tbrl
from tbrl.engine import Game, Rules
from tbrl.errors import InputWarning
from tbrl.interfaces.shell import Shell
from tbrl.language import (
    Kind,
    Level,
    Params,
    Placement,
    Rule,
    Theory,
    find_game_files,
    format_statement,
    parse,
    parse_level,
    read_game,
    read_theory,
)
from tbrl.language.level_cells import attach_levels
from tbrl.prior import EvidenceSummary, Prior, TheoryOptimizer, evaluate_theory, replace_statements
from tbrl.prior.scorer import Scorer
from tbrl.workbench.chains import Chains
from tbrl.workbench.session import WorkbenchSession

ARRIVAL = Path(__file__).parents[1] / "cases" / "answers" / "arrival.vgdl"
PRIOR = Prior.load()


def build_game(rules, row, terminations=(), dialect="paper"):
    """Return a one-row game. `S` places b with c, `T` places a with b, and `thing` groups d and e."""
    sections = {
        "SpriteSet": [
            *("player > MovingAvatar", "  me >", "  hero >"),
            *(f"{name} > Passive" for name in "abcfg"),
            *("thing > Passive", "  d >", "  e >"),
        ],
        "LevelMapping": ["A > me", "S > b c", "T > a b", *(f"{name} > {name}" for name in "abcdefg")],
        "InteractionSet": rules,
        "TerminationSet": terminations,
    }
    lines = [
        line for name, body in sections.items() for line in (f" {name}", *(f"  {entry}" for entry in body))
    ]
    theory = parse("\n".join(["BasicGame", *lines]), dialect=dialect)
    level = parse_level(row, theory)
    return Game(attach_levels(theory, [level]), level)


def play_right(game, step_count=4):
    """Return the statements that fire as the avatar moves right, as VGDL."""
    state, fired = game.reset(seed=0), []
    for _ in range(step_count):
        state, report = game.trace(state, "right")
        fired += [*(firing.rule for firing in report.fired), *report.goals]
    return {format_statement(statement, game.theory.dialect) for statement in fired}


def test_a_game_won_by_a_transformed_mover_is_attainable():
    game = tbrl.load(ARRIVAL)
    assert game.step(game.reset(seed=0), "right").outcome == "win"
    assert tbrl.chains(ARRIVAL).unattainable == []
    assert tbrl.check(ARRIVAL).biases["attainability"].holds


PUSH, CONVERT = "a me > bounceForward", "a b > transformTo stype=d"
STACKS = {
    "the agent": ([PUSH, CONVERT], "Aab.c", "b d"),
    "the agent's product": ([PUSH, CONVERT, "b a > transformTo stype=e"], "Aab.c", "d e"),
    "a second product": ([PUSH, CONVERT, "a b > transformTo stype=e"], "Aab.c", "d e"),
    "a product's product": ([PUSH, CONVERT, "d b > transformTo stype=e"], "Aab.c", "b e"),
    "a kind placed with the agent": ([PUSH, CONVERT], "AaS.", "c d"),
    "a kind placed with the patient": (["b me > transformTo stype=d"], "AS.", "c d"),
    "a kind under a pushed stack": ([PUSH, "b me > bounceForward", CONVERT], "ATc.", "c d"),
}


@pytest.mark.parametrize(("rules", "row", "pair"), STACKS.values(), ids=STACKS)
def test_a_product_collides_with_the_sprites_in_its_cell(rules, row, pair):
    probe = f"{pair} > killSprite"
    game = build_game([*rules, probe], row)
    assert probe in play_right(game)
    assert probe in Chains(game.theory).forward


@pytest.mark.parametrize("rules", [[PUSH, CONVERT], [PUSH, "b me > bounceForward", CONVERT]])
def test_a_product_does_not_collide_with_a_kind_in_another_cell(rules):
    probe = "c d > killSprite"
    assert Chains(build_game([*rules, probe], "Aab.c").theory).unattainable == [probe]


def draw_stacking_game(rng):
    """Return a theory that is mostly conversions and pushes, and levels that place only some of its kinds."""
    names = "abcdef"
    placed = names[: rng.randint(2, 4)]
    rules = [Rule(name, "me", "bounceForward") for name in ("a", rng.choice(names))]
    for effect in rng.choices(["transformTo", "bounceForward", "nothing"], [4, 1, 1], k=rng.randint(3, 9)):
        params = Params(stype=rng.choice(names)) if effect == "transformTo" else Params()
        rules.append(Rule(rng.choice(names), rng.choice([*names, *placed, "me"]), effect, params))
    cells = [*placed, *("".join(rng.sample(placed, 2)) for _ in range(rng.randrange(3)))]
    levels = []
    for _ in range(4):
        row = [Placement(name, x, 0) for x in range(1, 6) for name in rng.choice([*cells, ""])]
        levels.append(Level(7, 1, (Placement("me", 0, 0), *row)))
    kinds = (Kind("me", "MovingAvatar"), *(Kind(name, "Passive") for name in names))
    return attach_levels(Theory("paper", kinds, tuple(dict.fromkeys(rules))), levels), levels


def test_every_collision_in_the_engine_is_in_the_forward_chain():
    rng, static_collision_count = Random(0), 0
    for _ in range(40):
        theory, levels = draw_stacking_game(rng)
        rules, collisions = Rules(theory), set()
        for level in levels:
            state = rules.start(level)
            for _ in range(5):
                state, report = rules.trace(state, "right")
                collisions.update(
                    (collision.kind, collision.other) for collision in report.contacts if collision.other
                )
        # The chain lists only the collisions that have a rule, and stepBack leads to no further step.
        probes = [Rule(*pair, "stepBack") for pair in sorted(collisions)]
        reached = Chains(replace_statements(theory, [*theory.rules, *probes])).causes
        assert {("meeting", *pair) for pair in collisions} <= set(reached), theory
        static_collision_count += sum(
            all(("moving", kind) not in reached for kind in pair) for pair in collisions
        )
    assert static_collision_count >= 10


BECOME_HERO, BECOME_E = "me a > transformTo stype=hero", "d me > transformTo stype=e"
LOSS = "SpriteCounter stype=player limit=0 win=False"
SUMS = [
    ("paper", BECOME_HERO, LOSS, False),
    ("gvgai", BECOME_HERO, LOSS, False),
    ("empa", BECOME_HERO, LOSS, False),
    ("paper", BECOME_HERO, "SpriteCounter stype=me limit=0 win=False", True),
    ("paper", "me a > transformTo stype=b", LOSS, True),
    ("paper", BECOME_E, "SpriteCounter stype=thing limit=0 win=True", False),
    ("gvgai", "a me > transformTo stype=b killSecond=True", LOSS, True),
    ("gvgai", BECOME_E, "MultiSpriteCounter stype1=d stype2=e limit=0 win=True", False),
    ("gvgai", BECOME_E, "MultiSpriteCounter stype1=d stype2=b limit=0 win=True", True),
    ("gvgai", BECOME_E, "SpriteCounterMore stype=thing limit=2 win=True", False),
    ("gvgai", "a me > transformTo stype=e", "SpriteCounterMore stype=thing limit=2 win=True", True),
    ("gvgai", "a me > spawn stype=e", "SpriteCounterMore stype=thing limit=2 win=True", True),
]


@pytest.mark.parametrize(("dialect", "rule", "termination", "is_attainable"), SUMS)
def test_a_conversion_triggers_a_termination_only_if_it_changes_the_sum(
    dialect, rule, termination, is_attainable
):
    game = build_game([rule], "Aad...", [termination], dialect)
    chains = Chains(game.theory)
    if rule == BECOME_E:  # Let the avatar pass `a` in every dialect.
        game = build_game([rule, "a me > killSprite"], "Aad...", [termination], dialect)
    fired = play_right(game)
    assert rule in fired
    assert (
        (termination in fired)
        == (termination in chains.forward)
        == (rule in chains.reverse[termination])
        == is_attainable
    )


def test_a_conversion_within_a_sum_triggers_a_termination_on_the_number_of_kinds():
    termination = "MultiSpriteCounterSubTypes stype1=thing subTypesNum=2 limit=2 win=True"
    game = build_game([BECOME_E], "Ad...d", [termination], "gvgai")
    assert termination in play_right(game)
    assert termination in Chains(game.theory).forward


def test_zelda_cannot_be_lost_without_its_deadly_rule(corpus):
    zelda = read_theory(corpus / "gvgai" / "zelda.txt")
    without_avatar_rules = replace_statements(
        zelda, [*(rule for rule in zelda.rules if rule.patient != "avatar"), *zelda.terminations]
    )
    assert Chains(zelda).unattainable == []
    assert Chains(without_avatar_rules).unattainable == ["SpriteCounter stype=avatar win=False"]


def test_the_scorer_and_the_search_agree_with_check_on_sums():
    texts = [BECOME_HERO, "hero b > killSprite", LOSS, "SpriteCounter stype=me limit=0 win=False"]
    theory = build_game(texts[:2], "Aab", texts[2:]).theory
    scorer = Scorer(theory, theory.statements, PRIOR)
    rows = [[bool(mask >> index & 1) for index in range(4)] for mask in range(16)]
    for row, broken in zip(rows, scorer.broken(rows), strict=True):
        expected = evaluate_theory(scorer.decode_theory(row), PRIOR).broken
        assert {name for name, is_broken in zip(scorer.biases, broken, strict=True) if is_broken} == expected
    for indices in ([0, 2], [0, 2, 3]):
        seen = replace_statements(theory, (theory.statements[index] for index in indices))
        optimizer = TheoryOptimizer(EvidenceSummary(seen), PRIOR, Random(0))
        optimizer.update_evidence()
        assert optimizer.find_best(forbid_additions=True).broken == evaluate_theory(seen, PRIOR).broken


TYPE6_RULE = "type3 type2 > transformTo stype=type6"
WIN = "SpriteCounter stype=type4 limit=0 win=True"


@pytest.fixture
def game_without_type6_rule(tmp_path):
    """fill_the_gaps without the rule that makes type6, beside its level, which places no type6."""
    original = find_game_files("fill_the_gaps")[0]
    path = tmp_path / "plugless.vgdl"
    path.write_text(original.read_text().replace(TYPE6_RULE, ""))
    shutil.copy(original.with_name("fill_the_gaps_lvl0.txt"), tmp_path / "plugless_lvl0.txt")
    return path


def test_a_kind_that_no_level_places_is_not_present(game_without_type6_rule):
    assert WIN in tbrl.chains(game_without_type6_rule).unattainable
    assert not tbrl.check(game_without_type6_rule).biases["attainability"].holds
    assert WIN in Chains(read_game(game_without_type6_rule)[0][0]).unattainable
    output = Shell(WorkbenchSession("fill_the_gaps")).execute_line(f"drop {TYPE6_RULE}")
    assert f"  - {WIN}" in output


def test_a_kind_is_present_if_any_level_places_it(game_without_type6_rule):
    game_without_type6_rule.with_name("plugless_lvl1.txt").write_text("A64")
    assert WIN in tbrl.chains(game_without_type6_rule).forward


def test_the_shell_uses_its_level_option(game_without_type6_rule, tmp_path):
    (tmp_path / "extra.txt").write_text("A64")
    assert WIN in WorkbenchSession(game_without_type6_rule, level=tmp_path / "extra.txt").chains.forward


def test_the_level_mapping_decides_if_there_is_no_readable_level(game_without_type6_rule):
    level = game_without_type6_rule.with_name("plugless_lvl0.txt")
    level.write_text("A?4")
    with pytest.warns(InputWarning, match="plugless_lvl0.txt:1.*LevelMapping instead"):
        assert WIN in tbrl.chains(game_without_type6_rule).forward
    level.unlink()
    assert WIN in tbrl.chains(game_without_type6_rule).forward


def test_theories_and_ask_use_the_levels_of_each_game(tmp_path):
    """The two runs have equal descriptions, so a cache that ignored the levels would repeat the first."""
    bias = tmp_path / "bias.lp"
    bias.write_text(
        'bias(gold_stays, 20). violated(gold_stays, K) :- rule(K, _, _), present(K), colour(K, "gold").\n'
        'bias(gold_present, 1). violated(gold_present, K) :- colour(K, "gold"), not present(K).'
    )
    game = tmp_path / "game.vgdl"
    game.write_text(
        "SpriteSet\n  avatar > MovingAvatar\n  coin > Passive color=Gold\n"
        "TerminationSet\n  SpriteCounter stype=coin limit=0 win=True\n"
    )
    results = {}
    for row in ("Ac", "A."):
        (tmp_path / "game_lvl0.txt").write_text(row)
        (best,) = tbrl.theories(game, 1, bias=bias)
        answer = tbrl.ask(game, "coin avatar > killSprite", bias=bias, prior="syntactic", effort=0.1)
        results[row] = "gold_present" in best.broken, answer.probability > 1e-3
    assert results == {"Ac": (False, False), "A.": (True, True)}
