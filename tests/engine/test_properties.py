"""Properties of every game. Theories are sampled from the whole vocabulary of a dialect."""

import random
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tbrl.engine import ACTIONS, Game, Predicate, Rules
from tbrl.language import (
    DIALECTS,
    Kind,
    Level,
    Params,
    Placement,
    Rule,
    Termination,
    Theory,
    get_vocabulary,
    validate,
)

KIND_NAMES = ("a", "b", "c", "d")
RESERVED_AGENTS = {dialect: sorted(get_vocabulary(dialect).reserved_words) for dialect in DIALECTS}
WIDTH, HEIGHT = 5, 4
seeds = st.integers(0, 2**32)
get_changes = Predicate("probes", "changed_cells", Path(__file__).with_name("probes.pl"))
reduced_examples = settings(max_examples=60)


def sample_params(rng, entry):
    values = {
        "kind": KIND_NAMES,
        "kinds": KIND_NAMES,
        "effect": ("killAll", "killSprite", "undoAll"),
        "boolean": (False, True),
        "direction": ("UP", "DOWN", "LEFT", "RIGHT"),
        "integer": (-1, 0, 1, 2, 3),
        "count": (0, 1, 2, 3),
        "number": (0, 0.3, 0.5, 1, 2),
    }
    parameters = [
        parameter for parameter in entry.parameters.values() if parameter.required or rng.random() < 0.25
    ]
    params = {parameter.name: rng.choice(values[parameter.type]) for parameter in parameters}
    if "ftype" in params:
        params = {"stype": rng.choice(KIND_NAMES)} | params
    return Params(params)


def sample_rules(rng, dialect):
    vocabulary = get_vocabulary(dialect)
    agents = ["avatar", "avatar", *KIND_NAMES, *RESERVED_AGENTS[dialect]]
    effects = rng.choices(sorted(vocabulary.effects), k=rng.randint(0, 10))
    return tuple(
        Rule(
            rng.choice(["avatar", *KIND_NAMES]),
            rng.choice(agents),
            name,
            sample_params(rng, vocabulary.effects[name]),
        )
        for name in effects
    )


def sample_game(rng, dialect):
    vocabulary = get_vocabulary(dialect)
    avatars = sorted(name for name, entry in vocabulary.classes.items() if ("avatar",) in entry.properties)
    non_avatars = sorted(vocabulary.classes.keys() - avatars) + ["Passive"] * 12
    classes = {"avatar": rng.choice(avatars)} | {name: rng.choice(non_avatars) for name in KIND_NAMES}
    kinds = [
        Kind(name, sprite_class, sample_params(rng, vocabulary.classes[sprite_class]))
        for name, sprite_class in classes.items()
    ]
    terminations = [
        Termination("SpriteCounter", Params(stype=name, win=rng.random() < 0.5))
        for name in rng.sample(KIND_NAMES, 1)
    ]
    theory = Theory(dialect, tuple(kinds), sample_rules(rng, dialect), tuple(terminations))
    validate(theory)
    names = ["avatar", *KIND_NAMES, *rng.choices(KIND_NAMES, k=8)]
    placements = [Placement(name, rng.randrange(WIDTH), rng.randrange(HEIGHT)) for name in names]
    return Game(theory, Level(WIDTH, HEIGHT, tuple(placements)))


def observe_state(state):
    return state.sprites(), state.score, state.outcome, state.resources()


def run_rollout(step, state, actions):
    """Return the state after each action. Stop at unbounded spawning, which is slow and has its own test."""
    states = []
    for action in actions:
        states.append(state := step(state, action))
        if sum(map(len, state.sprites().values())) > 60:
            break
    return states


@pytest.mark.parametrize("dialect", DIALECTS)
@reduced_examples
@given(seed=seeds)
def test_stored_states_step_identically_with_and_without_tracing(dialect, seed):
    rng = random.Random(seed)
    game, actions = sample_game(rng, dialect), rng.choices(ACTIONS, k=12)
    states = [game.reset(seed), *run_rollout(game.step, game.reset(seed), actions)]
    observations = [observe_state(state) for state in states]
    for tick in rng.sample(range(len(states) - 1), len(states) - 1):
        assert observe_state(game.trace(states[tick], actions[tick])[0]) == observations[tick + 1]
    assert [observe_state(state) for state in states] == observations


@pytest.mark.parametrize("dialect", DIALECTS)
@reduced_examples
@given(seed=seeds)
def test_a_state_is_independent_of_the_rules_that_created_it(dialect, seed):
    """Play is the same if other rules start the level and two copies of the rules are interleaved."""
    rng = random.Random(seed)
    game, actions = sample_game(rng, dialect), rng.choices(ACTIONS, k=12)
    rules, rules_copy = game.rules, Rules(game.theory)
    other_rules = Rules(replace(game.theory, rules=sample_rules(rng, dialect)))
    expected = run_rollout(rules.step, rules.start(game.level), actions)
    interleaved = run_rollout(
        lambda state, action: rng.choice([rules, rules_copy]).step(state, action),
        other_rules.start(game.level),
        actions,
    )
    assert [observe_state(state) for state in interleaved] == [observe_state(state) for state in expected]


@reduced_examples
@given(seed=seeds)
def test_order_is_irrelevant_in_the_papers_dialect(seed):
    rng = random.Random(seed)
    game, actions = sample_game(rng, "paper"), rng.choices(ACTIONS[:4], k=25)
    theory, level = game.theory, game.level

    def shuffle_items(items):
        return tuple(rng.sample(items, len(items)))

    shuffled_game = Game(
        replace(theory, kinds=shuffle_items(theory.kinds), rules=shuffle_items(theory.rules)),
        replace(level, placements=shuffle_items(level.placements)),
    )
    assert [*map(observe_state, run_rollout(game.step, game.reset(), actions))] == [
        *map(observe_state, run_rollout(shuffled_game.step, shuffled_game.reset(), actions))
    ]


@reduced_examples
@given(seed=seeds)
def test_applying_the_changes_to_the_initial_state_gives_the_state(seed):
    rng = random.Random(seed)
    game = sample_game(rng, "paper")
    state = run_rollout(game.step, game.reset(), rng.choices(ACTIONS[:4], k=25))[-1]

    def group_kinds_by_cell(sprites):
        content = defaultdict(list)
        for kind, positions in sorted(sprites.items()):
            for x, y in positions:
                content[y * WIDTH + x].append(kind)
        return content

    board = group_kinds_by_cell(game.reset().sprites())
    for cell, content in get_changes(state):
        assert [[kind, []] for kind in board[cell]] != content
        board[cell] = [kind for kind, _ in content]
    assert {cell: kinds for cell, kinds in board.items() if kinds} == group_kinds_by_cell(state.sprites())


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_effect_runs_in_collision_edge_and_timer_rules(dialect):
    rng, vocabulary = random.Random(0), get_vocabulary(dialect)
    kinds = (Kind("avatar", "MovingAvatar"), *(Kind(name, "Passive") for name in KIND_NAMES))
    level = Level(2, 1, (Placement("avatar", 0, 0), Placement("a", 1, 0), Placement("b", 1, 0)))
    for name, entry in vocabulary.effects.items():
        for agent in ["a", *RESERVED_AGENTS[dialect]]:
            game = Game(
                Theory(dialect, kinds, (Rule("avatar", agent, name, sample_params(rng, entry)),)), level
            )
            assert run_rollout(game.step, game.reset(), ["right"] * 4)
