"""The forms of candidate rules, generated from asp/vgdl. A form is an effect with its parameters."""

from collections.abc import Collection, Iterator, Sequence
from itertools import product

from tbrl.language import Dialect, Params, Value, VocabularyEntry, get_vocabulary

type Form = tuple[str, Params]


def is_basic_effect(entry: VocabularyEntry) -> bool:
    """Return whether every search includes the effect: it is the paper's, blocks, or uses a resource."""
    verbs = {verb for verb, *_ in entry.properties}
    if "paper" in entry.dialects:
        return True
    return "blocks" in verbs or (is_resource_effect(entry) and "makes" not in verbs)


def is_resource_effect(entry: VocabularyEntry) -> bool:
    return any(verb in ("gives", "needs") for verb, *_ in entry.properties)


def is_idle_effect(entry: VocabularyEntry, dialect: Dialect) -> bool:
    """Return whether a rule with the effect is equivalent to no rule."""
    return dialect != "paper" and not entry.properties


def list_push_effects(dialect: Dialect) -> list[str]:
    return [
        entry.name
        for entry in get_vocabulary(dialect).effects.values()
        if is_basic_effect(entry) and entry.properties[:1] == (("moves", "patient"),)
    ]


def get_kind_parameters(entry: VocabularyEntry) -> list[str]:
    """Return the names of the required parameters whose values are kinds."""
    return [
        parameter.name
        for parameter in entry.parameters.values()
        if parameter.required and parameter.refers_to_kinds
    ]


def generate_numbers(entry: VocabularyEntry) -> Iterator[dict[str, Value]]:
    """Yield the smallest parameters at which a condition can both hold and fail, or a score has each sign."""
    choices: dict[str, tuple[int, ...]] = {
        parameter.name: (1,)
        for parameter in entry.parameters.values()
        if parameter.required and not parameter.refers_to_kinds
    }
    for verb, *arguments in entry.properties:
        if verb == "pays":
            choices[arguments[0]] = (1, -1)
        if verb == "needs":
            choices[get_threshold_parameter(entry)] = (0,) if arguments[-1] == "at_most" else (1,)
    removes_sprite = any(verb == "removes" for verb, *_ in entry.properties)
    for values in product(*choices.values()):
        params: dict[str, Value] = dict(zip(choices, values, strict=True))
        yield params
        if "scoreChange" in entry.parameters and removes_sprite and not get_kind_parameters(entry):
            yield params | {"scoreChange": 1}


def get_threshold_parameter(entry: VocabularyEntry) -> str:
    """Return the name of the parameter that a conditional effect compares the inventory with."""
    return next((arguments[0] for verb, *arguments in entry.properties if verb == "measures"), "limit")


def generate_forms(
    entry: VocabularyEntry,
    kinds: Sequence[str],
    thresholds: Collection[int] = (),
    scores: Collection[int] = (),
) -> Iterator[Form]:
    """Yield the effect for all `kinds`, with its smallest numbers and each of `thresholds` and `scores`."""
    variants = list(generate_numbers(entry))
    smallest = variants[0]
    if any(verb == "needs" for verb, *_ in entry.properties):
        variants += [smallest | {get_threshold_parameter(entry): threshold} for threshold in thresholds]
    score_parameter = next(
        (arguments[0] for verb, *arguments in entry.properties if verb == "pays"), "scoreChange"
    )
    if score_parameter in entry.parameters:
        variants += [smallest | {score_parameter: score} for score in scores]
    kind_parameters = get_kind_parameters(entry)
    for variant, kind_values in product(variants, product(kinds, repeat=len(kind_parameters))):
        yield entry.name, Params(dict(zip(kind_parameters, kind_values, strict=True)) | variant)
