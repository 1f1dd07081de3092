"""Both agents, end to end: wins, the information barrier, particles and the effect of bias weights."""

from dataclasses import replace
from pathlib import Path
from random import Random

import pytest

import tbrl
from tbrl.agent.episode_runner import EpisodeRunner
from tbrl.agent.registry import AGENT_SPECS
from tbrl.engine import Game
from tbrl.language import bundled_games, parse, parse_level, read_game, read_theory, rename_kinds, validate
from tbrl.prior import Prior, evaluate_theory

PAPER_GAMES = [name for name in bundled_games() if read_theory(name).dialect == "paper"]
SLOW_GAMES = ("creates_coins", "destroy_the_blocks", "opens_everything", "push_freeze", "transmute_destroy")
TUNING_DIRECTORY = Path(__file__).parents[2] / "benchmarks" / "tuning"


def replay_run(game, run):
    state = game.reset(seed=run["seed"])
    for action in run["actions"]:
        state = game.step(state, action)
    return state


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW_GAMES)) for name in PAPER_GAMES]
)
def test_the_agent_wins_the_papers_games_and_its_runs_replay(name):
    result, game = tbrl.solve(name, runs=4, max_steps=250), tbrl.load(name)
    assert result.won
    for run in result.runs:
        state = replay_run(game, run)
        assert (state.outcome or "stuck", state.score, len(run["actions"])) == (
            run["outcome"],
            run["score"],
            run["steps"],
        )
    assert set(result.learned.statements) - set(result.guesses) <= set(game.theory.statements)
    assert parse(result.theory) == result.learned
    assert replay_run(Game(result.learned, game.level), result.runs[-1]).outcome == "win"


def test_the_agent_learns_a_game_that_violates_the_biases():
    result = tbrl.solve(TUNING_DIRECTORY / "leave_two.vgdl")
    assert "SpriteCounter stype=weed limit=2 win=True" in result.theory
    assert result.won


@pytest.mark.parametrize(("name", "level"), [pytest.param("bait", 1, marks=pytest.mark.slow), ("sokoban", 0)])
def test_the_agent_wins_gvgai_games(corpus, name, level):
    path, level = corpus / "gvgai" / f"{name}.txt", corpus / "gvgai" / f"{name}_lvl{level}.txt"
    result = tbrl.solve(path, level=level)
    assert replay_run(tbrl.load(path, level), result.runs[-1]).outcome == "win"
    assert not validate(parse(result.theory))


def test_a_collision_that_another_rule_preempted_is_retried(corpus):
    # A box stops on the key, and a move into both is undone before the key's rule is applied.
    assert tbrl.solve(corpus / "gvgai" / "bait.txt", level="bait_lvl0.txt").won


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "agent"),
    [("collect_the_key", "default"), ("transmute_destroy", "default"), ("fill_the_gaps", "paper")],
)
def test_runs_do_not_depend_on_names_or_statement_order(name, agent):
    theory, level = read_game(name)[0]
    rng = Random(1)
    names = [kind.name for kind in theory.kinds]
    new_names = dict(
        zip(
            names, rng.sample(["avatar", "wall", "goal", "key", "clé", "is", "Lava"], len(names)), strict=True
        )
    )

    def shuffle_items(items):
        return tuple(rng.sample(list(items), len(items)))

    renamed_theory = replace(
        theory,
        kinds=shuffle_items([replace(kind, name=new_names[kind.name]) for kind in theory.kinds]),
        rules=shuffle_items([rename_kinds(rule, theory, new_names.get) for rule in theory.rules]),
        terminations=shuffle_items(
            [rename_kinds(termination, theory, new_names.get) for termination in theory.terminations]
        ),
        mapping=(),
    )
    renamed_level = replace(
        level, placements=tuple(p._replace(kind=new_names[p.kind]) for p in level.placements)
    )
    original_runs, renamed_runs = (
        EpisodeRunner("paper", Prior.load(), 3, agent_spec=AGENT_SPECS[agent])
        .play_levels([game], 2, True, 120)
        .runs
        for game in (Game(theory, level), Game(renamed_theory, renamed_level))
    )
    assert original_runs == renamed_runs


def test_observations_have_no_kind_name_and_no_unfired_rule():
    game = tbrl.load("opens_everything")
    runner, observations = EpisodeRunner("paper", Prior.load(), 0), []
    observe = runner.agent.observe_transition
    runner.agent.observe_transition = lambda action, observation: (
        observations.append(observation) or observe(action, observation)
    )
    run = runner.run_episode(game, 1, 40)
    state = game.reset(seed=run["seed"])
    for action, observation in zip(run["actions"], observations, strict=True):
        state, report = game.trace(state, action)
        assert len(observation.fired) == len(report.fired)
        assert not any(repr(kind.name) in repr(observation) for kind in game.theory.kinds)


@pytest.mark.parametrize("weights", [{}, {"purpose": -3}], ids=["default", "conflicting"])
def test_particles_are_distinct_fit_the_evidence_and_list_their_violated_biases(weights):
    prior, game = Prior.load(weights=weights), tbrl.load("creates_coins")
    runner = EpisodeRunner("paper", prior, 5)
    agent, states, particle_sets = runner.agent, [], []

    class ParticleChecker(tbrl.Watcher):
        def stepped(self, state, found):
            states.append(state.sprites())

        def planned(self, purpose, kinds, goals):
            particles = agent.posterior.get_particles()
            particle_sets.append((len(states), particles))
            assert len({frozenset(p.theory.statements) for p in particles}) == len(particles) == 10
            assert sum(p.weight for p in particles) == pytest.approx(1)
            particle = agent.posterior.anonymous.get_particles()[-1]
            assert evaluate_theory(particle.theory, prior, agent.evidence.obstacles).broken == particle.broken

    runner.watcher = ParticleChecker()
    run = runner.run_episode(game, 1, 25)
    assert len(particle_sets) > 1
    for step_count, particles in particle_sets[1:]:
        for particle in particles:
            state = replay_run(
                Game(particle.theory, game.level), run | {"actions": run["actions"][:step_count]}
            )
            assert (state.sprites(), state.outcome) == (states[step_count - 1], None)


TWO_ITEM_GAME = """
SpriteSet
    me > MovingAvatar color=White
    gold > Passive color=Gold
    blue > Passive color=Blue
InteractionSet
    gold me > killSprite
    blue me > killSprite
TerminationSet
    SpriteCounter stype=blue limit=0 win=True
"""


@pytest.mark.slow
def test_a_bias_weight_decides_what_is_tried_first(tmp_path):
    (tmp_path / "gold.lp").write_text(
        """
        bias(go_for_gold, 20).
        bias(gold_kills, 12).
        gold(K, A) :- colour(K, "gold"), avatar(A).
        prize :- gold(K, A), goal(K, 0, win), rule(K, A, killSprite), not rule(A, K, _).
        trap :- gold(K, A), goal(A, 0, loss), rule(A, K, killSprite).
        violated(go_for_gold, no_prize) :- not prize.
        violated(gold_kills, no_trap) :- not trap.
        """
    )
    theory = parse(TWO_ITEM_GAME)
    game = Game(theory, parse_level("g..A..b", theory, "level"))

    def collect_first_actions(**weights):
        prior = Prior.load(biases=tmp_path, weights=weights)
        return {
            EpisodeRunner("paper", prior, seed).run_episode(game, 1, 1)["actions"][0] for seed in range(4)
        }

    assert collect_first_actions() == {"left"}
    assert collect_first_actions(go_for_gold=1) == {"right"}


@pytest.mark.slow
def test_a_shipped_bias_weight_changes_what_is_tried_first():
    game = tbrl.load("destroy_the_blocks")

    def collect_opening_actions(**weights):
        return [
            EpisodeRunner("paper", Prior.load(weights=weights), seed).run_episode(game, 1, 20)["actions"]
            for seed in range(3)
        ]

    assert collect_opening_actions() == collect_opening_actions()
    assert collect_opening_actions() != collect_opening_actions(attainability=-3)


def test_an_unknown_kind_is_tested_with_a_pushed_sprite_before_the_avatar():
    theory = parse(
        """
        SpriteSet
            me > MovingAvatar
            box > Passive
            pit > Passive
            wall > Passive
        InteractionSet
            box me > bounceForward
            box pit > killSprite
            me pit > killSprite
        TerminationSet
            SpriteCounter stype=me limit=0 win=False
            SpriteCounter stype=box limit=0 win=True
        """
    )
    rows = ["wwwwwww........."] * 2
    level = parse_level("\n".join([*rows, "wwwwwAb.....p...", *rows]), theory, "level")
    for seed in range(3):
        assert (
            EpisodeRunner("paper", Prior.load(), seed).run_episode(Game(theory, level), 1, 50)["outcome"]
            == "win"
        )


def test_an_unwinnable_run_is_abandoned_and_counts_as_stuck():
    theory = parse(TWO_ITEM_GAME.replace("    blue me > killSprite\n", ""))
    run = EpisodeRunner("paper", Prior.load(), 0).run_episode(
        Game(theory, parse_level("g.A.b", theory, "level")), 1, 500
    )
    assert run["outcome"] == "stuck"
    assert run["steps"] < 20


@pytest.mark.parametrize("name", [name for name in bundled_games() if name not in PAPER_GAMES])
def test_dynamic_games_give_a_replayable_run_and_a_valid_theory(name):
    result = tbrl.solve(name, runs=1, max_steps=12)
    assert replay_run(tbrl.load(name), result.runs[0]).score == result.runs[0]["score"]
    validate(parse(result.theory))


def test_the_papers_agent_wins_a_small_level_and_stops_at_250_steps_in_an_unwinnable_one(tmp_path):
    (game := tmp_path / "pit.vgdl").write_text(
        "SpriteSet\n me > MovingAvatar\n box > Passive\n pit > Passive\n"
        "LevelMapping\n A > me\n b > box\n p > pit\n"
        "InteractionSet\n box me > bounceForward\n pit box > killSprite\n"
        "TerminationSet\n SpriteCounter stype=pit limit=0 win=True\n"
    )
    (tmp_path / "pit_lvl0.txt").write_text(".......\n.......\n.Ab....\n....p..\n.......\n")
    (tmp_path / "pit_lvl1.txt").write_text("b..\n.Ap\n")
    runs = (tbrl.solve(game, level=0, agent="paper", runs=1, max_steps=30, seed=n).runs[0] for n in range(6))
    # It never tests a collision on which all its particles agree, so it does not always win.
    assert sum(replay_run(tbrl.load(game), run).outcome == "win" for run in runs) >= 2
    (run,) = tbrl.solve(game, level=1, agent="paper", runs=1).runs
    assert (run["outcome"], run["steps"]) == ("stuck", 250)


def test_the_papers_agent_rejects_a_game_that_its_slots_cannot_represent():
    with pytest.raises(tbrl.InputError, match="only the paper's dialect"):
        tbrl.solve("bat_cave", agent="paper")
