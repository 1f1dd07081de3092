"""How well a prior predicts what touching a kind does, before any collision. It needs TBRL_CORPUS. Usage:

    python benchmarks/prior_prediction.py [PRESET | DIR ...] [--view agent | ask] [--families training]

Each non-avatar kind of a game's first level gets one of six categories from the game's rules. The prior sees
no rule. In the `agent` view it has the first level's cues, and classes that say only what has moved and what
the avatar fires. The agent's population samples it. In the `ask` view it has the game's SpriteSet and the
cues of all its levels. The baselines are fitted to the training families of prior_split.py.
"""

import math
from argparse import ArgumentParser
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import product
from random import Random
from typing import Any

import numpy as np
from corpus import find_corpus, print_header, print_row
from prior_recovery import draw_theories
from prior_split import CorpusGame, read_corpus
from scipy import optimize, special

from tbrl.environment.cues import CUES
from tbrl.environment.level_cues import compute_cues
from tbrl.environment.observation import PLAYER
from tbrl.inference.sampling.population import CHAIN_COUNT, Population
from tbrl.inference.sampling.sampler import sample
from tbrl.language import Kind, Params, Rule, Termination, Theory, get_effect_properties, get_hierarchy
from tbrl.language.settings import as_name_tuple
from tbrl.prior import EvidenceSummary, Prior, Statement
from tbrl.prior.biases import PRESETS
from tbrl.prior.encoder import TheoryEncoder, quote_string
from tbrl.studies.runner import JobRunner
from tbrl.workbench.evidence_parser import build_evidence_summary

CATEGORIES = ("kills", "pushed", "removed", "blocks", "nothing", "other")
PSEUDOCOUNT = 0.5 / CHAIN_COUNT
"""Added to each sampled probability, so that an outcome that no chain has costs a finite number of bits."""
ASK_EFFORT = 0.1


def categorize_rules(rules: Iterable[Rule], theory: Theory, avatar: str, kind: str) -> int:
    """Return the index of the first category that applies to `rules`, which are on the two leaves."""
    kinds, found = get_hierarchy(theory), set()
    for rule in rules:
        properties = {
            (verb, leaf)
            for verb, *names in get_effect_properties(rule, theory.dialect)
            for name in names[:1]
            for leaf in kinds.get_leaves(name) or (name,)
        }
        is_replaced = any(("makes", other) in properties for other in kinds.avatars)
        tests = (
            ("removes", avatar) in properties and not is_replaced,
            ("moves", kind) in properties,
            ("removes", kind) in properties,
            ("blocks", avatar) in properties,
            False,
            bool(properties),
        )
        found.update(index for index, holds in enumerate(tests) if holds)
    return min(found, default=CATEGORIES.index("nothing"))


def list_counted_kinds(statements: Iterable[Statement], theory: Theory, kinds: Iterable[str]) -> list[str]:
    """Return the `kinds` that a winning termination counts."""
    encoder = TheoryEncoder(theory)
    terms = [
        term
        for statement in statements
        if isinstance(statement, Termination)
        for term in encoder.encode_statement(statement)
    ]
    return [
        kind
        for kind in kinds
        if any(f"({quote_string(kind)}," in term and term.endswith("win)") for term in terms)
    ]


def find_subjects(theory: Theory) -> tuple[str, list[str]]:
    """Return the avatar's kind in the first level, and the level's other kinds."""
    placed = dict.fromkeys(placement.kind for placement in theory.levels[0].placements)
    kinds = get_hierarchy(theory)
    avatar = next(kind for kind in placed if kinds[kind].is_avatar)
    return avatar, sorted(kind for kind in placed if kinds[kind].is_leaf and not kinds[kind].is_avatar)


def label_game(theory: Theory) -> list[dict[str, Any]]:
    (avatar, subjects), kinds = find_subjects(theory), get_hierarchy(theory)
    cues, rules = compute_cues(theory, theory.levels[:1]), defaultdict(list)
    for rule in theory.rules:
        names = ((name, *kinds[name].members) if name in kinds else () for name in (rule.patient, rule.agent))
        for patient, agent in set(product(*names)):
            rules[frozenset((patient, agent))].append(replace(rule, patient=patient, agent=agent))
    counted = list_counted_kinds(theory.terminations, theory, subjects)
    return [
        {
            "category": categorize_rules(rules[frozenset((avatar, kind))], theory, avatar, kind),
            "counted": int(kind in counted),
            "cues": [(kind, cue) in cues for cue in CUES],
        }
        for kind in subjects
    ]


def sample_agent_view(theory: Theory, prior: Prior) -> tuple[Theory, list[list[Statement]]]:
    avatar, cues = find_subjects(theory)[0], compute_cues(theory, theory.levels[:1])
    hierarchy = get_hierarchy(theory)
    fired = [
        hierarchy[avatar].settings[each[1]] for each in hierarchy[avatar].properties if each[0] == "makes"
    ]
    projectiles = [leaf for names in fired for leaf in hierarchy.get_leaves(as_name_tuple(names)[0])][:1]
    cues |= {(kind, "appeared") for kind in projectiles if all(kind != other for other, _ in cues)}
    avatar_class = (
        ("ShootAvatar", Params(stype=projectiles[0])) if projectiles else ("MovingAvatar", Params())
    )
    kinds = [Kind(PLAYER), Kind(avatar, *avatar_class, parent=PLAYER)]
    kinds += [
        Kind(name, "RandomNPC" if (name, "moved") in cues else "Passive")
        for name in sorted({kind for kind, _ in cues})
    ]
    visible = Theory(theory.dialect, tuple(kinds), cues=cues)
    marginals = Population(prior, Random(0)).update(EvidenceSummary(visible))
    return visible, marginals.draw_theories(4 * CHAIN_COUNT, Random(0))


def sample_ask_view(theory: Theory, prior: Prior) -> tuple[Theory, list[list[Statement]]]:
    summary = build_evidence_summary(replace(theory, cues=compute_cues(theory)))
    theories = draw_theories(sample(summary, prior, effort=ASK_EFFORT), prior, 4 * CHAIN_COUNT, seed=0)
    return summary.seen, [list(each.statements) for each in theories]


def predict_game(theory: Theory, prior: Prior, view: str) -> list[dict[str, Any]]:
    """Return the probability of each category, and of being counted by a win, for each kind."""
    avatar, subjects = find_subjects(theory)
    visible, theories = (sample_agent_view if view == "agent" else sample_ask_view)(theory, prior)
    rule_sets: Counter[tuple[str, tuple[Rule, ...]]] = Counter()
    termination_sets: Counter[tuple[Statement, ...]] = Counter()
    for statements in theories:
        rules = defaultdict(list)
        for rule in statements:
            if isinstance(rule, Rule) and avatar in (rule.patient, rule.agent):
                rules[rule.agent if rule.patient == avatar else rule.patient].append(rule)
        rule_sets.update((kind, tuple(rules[kind])) for kind in subjects)
        termination_sets[tuple(each for each in statements if isinstance(each, Termination))] += 1
    categories = {kind: np.zeros(len(CATEGORIES)) for kind in subjects}
    for (kind, rule_set), count in rule_sets.items():
        categories[kind][categorize_rules(rule_set, visible, avatar, kind)] += count / len(theories)
    counted: Counter[str] = Counter()
    for terminations, count in termination_sets.items():
        counted.update(dict.fromkeys(list_counted_kinds(terminations, visible, subjects), count))
    return [
        {"category": categories[kind].tolist(), "counted": [1 - fraction, fraction]}
        for kind in subjects
        for fraction in [counted[kind] / len(theories)]
    ]


def fit_regression(features: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the coefficients of a multinomial logistic regression with a unit Gaussian prior."""
    targets = np.eye(labels.max() + 1)[labels]

    def compute_loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        coefficients = flat.reshape(features.shape[1], -1)
        log_probabilities = special.log_softmax(features @ coefficients, axis=1)
        gradient = features.T @ (weights[:, None] * (np.exp(log_probabilities) - targets)) + coefficients
        return (flat @ flat) / 2 - weights @ (targets * log_probabilities).sum(axis=1), gradient.ravel()

    start = np.zeros(features.shape[1] * targets.shape[1])
    return optimize.minimize(compute_loss, start, jac=True, method="L-BFGS-B").x.reshape(
        features.shape[1], -1
    )


def predict_baseline(
    training: list[CorpusGame], tested: list[CorpusGame], labels: dict[str, Any], has_cues: bool
) -> list[dict[str, Any]]:
    """Return the predictions of a regression on the cues, or with no cues the base rates."""

    def build_features(games: list[CorpusGame]) -> np.ndarray:
        return np.array([[3, *row["cues"] * has_cues] for game in games for row in labels[game.name]], float)

    family_sizes = Counter(game.family for game in training)
    weights = np.array([1 / family_sizes[game.family] for game in training for _ in labels[game.name]])
    predictions = {}
    for target in ("category", "counted"):
        values = np.array([row[target] for game in training for row in labels[game.name]])
        coefficients = fit_regression(build_features(training), values, weights)
        predictions[target] = special.softmax(build_features(tested) @ coefficients, axis=1)
    return [dict(zip(predictions, row, strict=True)) for row in zip(*predictions.values(), strict=True)]


def format_loss(losses: np.ndarray, weights: np.ndarray, families: np.ndarray) -> str:
    """Return the weighted mean, with a standard error that treats each family as one cluster."""
    mean = np.average(losses, weights=weights)
    deviations = np.bincount(families, weights * (losses - mean))
    return f"{mean:.2f} ± {math.sqrt(len(deviations) * deviations.var(ddof=1)) / weights.sum():.2f}"


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("priors", nargs="*", default=["syntactic", "semantic", "corpus"])
    parser.add_argument("--view", choices=("agent", "ask"), default="agent")
    parser.add_argument("--families", choices=("aside", "training"), default="aside")
    parser.add_argument("--originals", action="store_true", help="test only the first game of each family")
    parser.add_argument(
        "--max-kinds", type=int, default=100, help="test only games with at most this many kinds"
    )
    parser.add_argument("--out", help="a directory in which to store the results, and from which to resume")
    parser.add_argument("--workers", type=int)
    args = parser.parse_args()
    games = read_corpus(find_corpus())
    training = [game for game in games if not game.is_aside]
    tested = [game for game in games if game.is_aside == (args.families == "aside")]
    tested = [game for game in tested if len(get_hierarchy(game.theory).leaves) <= args.max_kinds]
    if args.originals:
        tested = list({game.family: game for game in reversed(tested)}.values())
    with JobRunner(args.out, {"view": args.view}, args.workers) as runner:
        labels = runner.run_jobs("labelling", label_game, {g.name: (g.theory,) for g in (*training, *tested)})
        predictions = {
            "Base rates": predict_baseline(training, tested, labels, has_cues=False),
            "Regression on the cues": predict_baseline(training, tested, labels, has_cues=True),
        }
        for name in args.priors:
            prior = Prior.load(name) if name in PRESETS else Prior.load(biases=name)
            jobs = {game.name: (game.theory, prior, args.view) for game in tested}
            predictions[name] = [
                row for rows in runner.run_jobs(name, predict_game, jobs).values() for row in rows
            ]
    truths = [row for game in tested for row in labels[game.name]]
    family_names = [game.family for game in tested for _ in labels[game.name]]
    families = np.unique(family_names, return_inverse=True)[1]
    family_sizes = Counter(game.family for game in tested)
    weights = np.array([1 / family_sizes[name] for name in family_names])
    is_guessable = np.array([CATEGORIES[truth["category"]] != "other" for truth in truths])
    print(f"{len(truths)} kinds of {len(tested)} games in {len(family_sizes)} families")
    print_header(
        "Predictor",
        "Touching, bits per kind",
        "With families weighted equally",
        "Without `other`",
        "Counted by a win",
    )
    for name, rows in predictions.items():
        category_losses, win_losses = (
            np.array(
                [
                    -math.log2((row[key][truth[key]] + PSEUDOCOUNT) / (1 + len(row[key]) * PSEUDOCOUNT))
                    for row, truth in zip(rows, truths, strict=True)
                ]
            )
            for key in ("category", "counted")
        )
        equal_weights = np.ones(len(truths))
        print_row(
            name,
            format_loss(category_losses, equal_weights, families),
            format_loss(category_losses, weights, families),
            format_loss(category_losses, weights * is_guessable, families),
            format_loss(win_losses, equal_weights, families),
        )
    print_header("Mean probability", *CATEGORIES, "counted")
    frequencies = np.bincount([truth["category"] for truth in truths]) / len(truths)
    print_row(
        "Observed", *(f"{each:.2f}" for each in (*frequencies, np.mean([t["counted"] for t in truths])))
    )
    for name, rows in predictions.items():
        means = np.mean([[*row["category"], row["counted"][1]] for row in rows], axis=0)
        print_row(name, *(f"{mean:.2f}" for mean in means))


if __name__ == "__main__":
    main()
