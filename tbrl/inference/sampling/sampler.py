"""Posterior probabilities under Eq. 1 and 4 of Pouncy & Gershman (2022), with their standard errors.

>>> from tbrl.language import parse_line, read_theory
>>> from tbrl.prior import replace_statements
>>> game = read_theory("fill_the_gaps")
>>> evidence = EvidenceSummary(replace_statements(game, game.rules[:1]), obstacles={"type5"})
>>> win = parse_line("SpriteCounter stype=type3 limit=0 win=True", game)
>>> prior = Prior.load()
>>> samples = sample(evidence, prior, focus=[win], vary=dict.fromkeys(prior.semantic, (0, 5)), effort=0.2)
>>> probability, stderr = samples.probability(win)
>>> samples.probability(win, {"non_arbitrary": 0}).probability < probability  # the same samples, reweighted
True
>>> samples.probability(Involves("type4")).probability > 0.5
True

The posterior of a theory that fits the evidence is its base measure times exp(the sum of the weights of the
biases that it satisfies). That of any other theory is 0. The grounding is cached between calls with the same
kinds and bias files.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

import numpy as np

from tbrl.errors import InputError
from tbrl.inference.sampling.conditioning import condition_measure
from tbrl.inference.sampling.estimates import Samples
from tbrl.inference.sampling.estimation import MAX_EFFORT, sample_posterior
from tbrl.inference.sampling.questions import Involves, Question, list_asked_statements
from tbrl.language import Rule, Theory, get_hierarchy, get_named_kinds
from tbrl.prior import EvidenceSummary, Prior, Statement
from tbrl.prior.base_measure import compile_base_measure
from tbrl.prior.class_candidates import compute_class_distribution
from tbrl.prior.compiler.query_compiler import Query, add_queries
from tbrl.prior.solver import BUILT_IN_DIRECTORIES
from tbrl.prior.thinning import Coverage, ThinningPlan


def sample(
    evidence_summary: EvidenceSummary,
    prior: Prior,
    *,
    given: Iterable[Statement] = (),
    focus: Iterable[Question] = (),
    vary: Mapping[str, tuple[float, float]] | None = None,
    effort: float = 1.0,
    precision: float | None = None,
    among: Iterable[Statement] | None = None,
    seed: int = 0,
) -> Samples:
    """Compile a base measure over the kinds of `evidence_summary.seen`, condition it, and draw theories.

    given: hypothetical statements. Every theory has them, and they refute no other statement.
    focus: the questions that will be asked. Their statements are oversampled, so that a rare one gets a small
        relative error. A `Query` must be listed here. If it names a kind's class, that class is unknown.
    vary: the range of each bias weight over which the samples can be reweighted.
    effort: scales the number of steps.
    precision: spend `effort` up to 8 times, until each focus has this relative standard error.
    among: the only statements that may be guessed. The default is the whole hypothesis space.
    """
    require_effort(effort)
    given, focus = list(given), list(focus)
    asked = list_asked_statements(focus)
    explanations = evidence_summary.list_explanations((*given, *asked))
    required = (*evidence_summary.seen.statements, *given, *asked, *chain.from_iterable(explanations))
    thinning = _plan_thinning(evidence_summary.seen, prior, [*given, *focus], seed)
    queries = [question for question in focus if isinstance(question, Query)]
    prior, class_kinds = (
        add_queries(prior, queries),
        {name for query in queries for name in query.class_kinds},
    )
    classes = [compute_class_distribution(name, evidence_summary) for name in sorted(class_kinds)]
    measure, scorer = compile_base_measure(
        evidence_summary.seen,
        prior,
        required,
        among,
        chain.from_iterable(classes),
        thinning,
        evidence_summary.aliases,
    )
    class_choices = [(scorer.get_class_indices(each), np.array(list(each.values()))) for each in classes]
    return sample_posterior(
        measure,
        condition_measure(measure, evidence_summary, given, asked, explanations)._replace(
            class_choices=class_choices
        ),
        prior,
        scorer,
        np.random.default_rng([abs(seed), seed < 0]),
        focus=focus,
        weight_ranges=vary or {},
        effort=effort,
        precision=precision,
    )


def _plan_thinning(theory: Theory, prior: Prior, questions: Sequence[Question], seed: int) -> ThinningPlan:
    """The built-in biases treat all kinds alike. Another bias, or a query's variable, may single some out."""
    queries = [question for question in questions if isinstance(question, Query)]
    files = [file for file in prior.files if file.path.parent not in BUILT_IN_DIRECTORIES]
    files += [query.file for query in queries if query.has_variables]
    coverages = (Coverage.RULES if file.reads_third_kinds else Coverage.PAIRS for file in files)
    names = [name for query in queries for name in query.named_kinds]
    names += [question.kind for question in questions if isinstance(question, Involves)]
    for statement in list_asked_statements(questions):
        names += get_named_kinds(statement, theory.dialect)
        names += (statement.patient, statement.agent) if isinstance(statement, Rule) else ()
    leaves = frozenset(chain.from_iterable(map(get_hierarchy(theory).get_leaves, names)))
    return ThinningPlan(max(coverages, default=Coverage.NAMED_KINDS), leaves, seed)


def require_effort(effort: float) -> None:
    if not 0 < effort <= MAX_EFFORT:
        raise InputError(f"effort must be more than 0 and at most {MAX_EFFORT}, not {effort}")
