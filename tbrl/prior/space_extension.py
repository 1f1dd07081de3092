"""Additional candidates, for a search whose best theory may need any statement of the dialect."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice, product

from tbrl.language import (
    EDGE,
    TIME,
    Params,
    Rule,
    Termination,
    VocabularyEntry,
    get_vocabulary,
    resolve_settings,
)
from tbrl.prior.base_rates import TERMINATION_LIMITS
from tbrl.prior.compiler.arithmetic import MAX_INTEGER
from tbrl.prior.compiler.bias_analysis import BiasAnalysis
from tbrl.prior.effect_forms import Form, generate_forms, get_kind_parameters, is_basic_effect, is_idle_effect
from tbrl.prior.encoder import get_declared_leaves
from tbrl.prior.evidence_summary import EvidenceSummary, Statement
from tbrl.prior.hypothesis_space import (
    MAX_CANDIDATE_RULES,
    SpaceExtension,
)

MAX_UNNAMED_RULES = 10_000
"""The maximum number of rules that are added for effects that no bias names."""
TIMEOUT_TICKS = 1000
"""The limit of a candidate `Timeout`, and the period of a candidate timer."""


def build_extension(evidence_summary: EvidenceSummary, analyses: Collection[BiasAnalysis]) -> SpaceExtension:
    """Return every effect that the size limits allow, with the numbers in the biases and the evidence."""
    theory = evidence_summary.seen
    kinds = get_declared_leaves(theory)
    symbols = {symbol for analysis in analyses for symbol in analysis.symbols}
    constants = {
        abs(number) for analysis in analyses if analysis.distinguishes_numbers for number in analysis.numbers
    }
    numbers = sorted(
        {min(number + offset, MAX_INTEGER) for number in constants for offset in (-1, 0, 1)} - {0}
    )
    scores = [*numbers, *(-number for number in numbers)] if symbols & {"points", "pays", "setting"} else []
    thresholds = set(numbers) if "setting" in symbols else set()
    counts = [
        count
        for inventories in evidence_summary.inventories.values()
        for inventory in inventories
        for _, count in inventory
    ]
    if counts and max(counts) > 0:
        thresholds.add(min(max(counts) + 1, MAX_INTEGER))

    named_forms: list[Form] = []
    unnamed_forms: list[Form] = []
    pair_count = max(1, len(kinds)) ** 2
    entries = [entry for entry in get_vocabulary(theory.dialect).effects.values() if _is_guessable(entry)]
    for entry in sorted(entries, key=lambda entry: len(get_kind_parameters(entry))):
        if is_idle_effect(entry, theory.dialect) and entry.name not in symbols:
            continue
        is_named = entry.name in symbols or entry.family in symbols
        signs = () if get_kind_parameters(entry) else (1, -1)
        forms = generate_forms(entry, kinds, sorted(thresholds), [*signs, *scores])
        is_required = is_named or theory.dialect == "paper"
        (named_forms if is_required else unnamed_forms).extend(
            islice(forms, MAX_CANDIDATE_RULES // pair_count)
        )
    unnamed_forms.sort(key=lambda form: not is_basic_effect(get_vocabulary(theory.dialect).effects[form[0]]))
    selected = list(dict.fromkeys([*named_forms, *unnamed_forms[: MAX_UNNAMED_RULES // pair_count]]))

    limits = {
        *numbers,
        *(resolve_settings(termination, theory.dialect)["limit"] for termination in theory.terminations),
    }
    termination_limits = sorted(
        {
            *TERMINATION_LIMITS,
            *(number for number in limits if isinstance(number, int) and 0 <= number <= MAX_INTEGER),
        }
    )
    has_observations = bool(evidence_summary.inventories or evidence_summary.min_counts)
    statements = (
        ()
        if has_observations
        else _generate_untracked(evidence_summary, selected, termination_limits, numbers)
    )
    return SpaceExtension(tuple(selected), tuple(termination_limits), tuple(statements))


def _is_guessable(entry: VocabularyEntry) -> bool:
    """Return False for an effect that takes another effect as a parameter."""
    return not any(parameter.type == "effect" for parameter in entry.parameters.values())


def _generate_untracked(
    evidence_summary: EvidenceSummary,
    forms: Sequence[Form],
    termination_limits: Sequence[int],
    numbers: Sequence[int],
) -> Iterator[Statement]:
    """Yield statements about the edge, time and rising counts. EvidenceSummary cannot refute these."""
    theory, vocabulary = evidence_summary.seen, get_vocabulary(evidence_summary.seen.dialect)
    if theory.dialect == "paper":
        return
    kinds = get_declared_leaves(theory)
    for kind, (effect, params) in product(kinds, forms):
        entry = vocabulary.effects[effect]
        if not get_kind_parameters(entry) and not any(
            "agent" in effect_property for effect_property in entry.properties
        ):
            yield Rule(kind, EDGE, effect, params)
            if vocabulary.timer_parameters:
                yield Rule(kind, TIME, effect, Params(params, timer=TIMEOUT_TICKS))
    for entry, wins in product(vocabulary.terminations.values(), (True, False)):
        if ("times",) in entry.properties:
            yield from (
                Termination(entry.name, Params(limit=number, win=wins))
                for number in (TIMEOUT_TICKS, *numbers)
            )
        if ("counts", "at_least") in entry.properties:
            for kind, limit in product(kinds, filter(None, termination_limits)):
                yield Termination(entry.name, Params(stype=kind, limit=limit, win=wins))
