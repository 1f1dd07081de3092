"""The forms that asp/core/space.lp offers on each pair of kinds: all of them, or a sample."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle, pairwise, product
from random import Random

from tbrl.language import (
    Params,
    Rule,
    Theory,
    Value,
    VocabularyEntry,
    get_hierarchy,
    get_named_kinds,
    get_vocabulary,
)
from tbrl.prior.effect_forms import (
    generate_numbers,
    get_kind_parameters,
    is_basic_effect,
    is_idle_effect,
    is_resource_effect,
)
from tbrl.prior.encoder import TheoryEncoder, get_declared_leaves, quote_string
from tbrl.prior.evidence_summary import EvidenceSummary


class FormSampler:
    """Draws each pair's forms independently, as Algorithm 3 of Pouncy & Gershman (2022) draws predicates."""

    def __init__(self, theory: Theory, rng: Random) -> None:
        self._kinds, self._rng = get_declared_leaves(theory), rng
        self._avatars = get_hierarchy(theory).avatars

    def sample_third_kinds(self, forms: Sequence[int]) -> Iterator[str]:
        """Offer one of `forms`, which differ only in their third kind, on each pair."""
        for patient, agent in product(self._kinds, repeat=2):
            yield _format_offer(patient, agent, self._rng.choice(forms))

    def sample_removed_kinds(self, effect: str, forms_by_kind: Mapping[str, int]) -> Iterator[str]:
        """As `sample_third_kinds`, for an `effect` that removes its third kind."""
        return self.sample_third_kinds(list(forms_by_kind.values()))

    def sample_resource_forms(self, effects_by_form: Mapping[int, str]) -> Iterator[str]:
        """Offer some of the forms that name a resource on each pair."""
        return self.sample_third_kinds(list(effects_by_form))

    def get_multiplicity(self, rule: Rule) -> int:
        """Return how many candidates `rule` stands for, relative to the other rules with its effect."""
        return 1


class StratifiedFormSampler(FormSampler):
    """Uses all forms equally often, so that a pair's probabilities hardly depend on the draw.

    Each pair gets a valid third kind for every effect, and a pair with an avatar gets every resource form.
    """

    def __init__(self, theory: Theory, rng: Random) -> None:
        super().__init__(theory, rng)
        self._dialect, self._removing_effects = theory.dialect, set[str]()
        self._resource_effects: Sequence[str] = ()
        """The effect of each resource form."""

    def sample_third_kinds(self, forms: Sequence[int]) -> Iterator[str]:
        forms = self._rng.sample(forms, len(forms))
        yield from (f"next_form({form},{successor})." for form, successor in pairwise([*forms, forms[0]]))
        for (row, patient), (column, agent) in product(enumerate(self._kinds), repeat=2):
            yield _format_offer(patient, agent, forms[(row + column) % len(forms)])

    def sample_removed_kinds(self, effect: str, forms_by_kind: Mapping[str, int]) -> Iterator[str]:
        """On a pair with an avatar, offer its own removal apart, since only that one is fatal."""
        self._removing_effects.add(effect)
        kinds = self._rng.sample(list(forms_by_kind), len(forms_by_kind))
        other_kinds = [kind for kind in kinds if kind not in self._avatars]
        for (row, patient), (column, agent) in product(enumerate(self._kinds), repeat=2):
            avatars = [kind for kind in (patient, agent) if kind in self._avatars]
            stratum = other_kinds if avatars else kinds
            for kind in (*avatars, *([stratum[(row + column) % len(stratum)]] if stratum else ())):
                yield _format_offer(patient, agent, forms_by_kind[kind])

    def sample_resource_forms(self, effects_by_form: Mapping[int, str]) -> Iterator[str]:
        self._resource_effects = list(effects_by_form.values())
        shuffled_forms = cycle(self._rng.sample(list(effects_by_form), len(effects_by_form)))
        for patient, agent in product(self._kinds, repeat=2):
            for form in effects_by_form if self._has_avatar(patient, agent) else [next(shuffled_forms)]:
                yield _format_offer(patient, agent, form)

    def get_multiplicity(self, rule: Rule) -> int:
        has_avatar = self._has_avatar(rule.patient, rule.agent)
        if rule.effect not in self._removing_effects:
            return (
                len(self._resource_effects) if rule.effect in self._resource_effects and not has_avatar else 1
            )
        if not has_avatar:
            return len(self._kinds)
        return 1 if get_named_kinds(rule, self._dialect)[0] in self._avatars else len(self._kinds) - 1

    def _has_avatar(self, patient: str, agent: str) -> bool:
        return patient in self._avatars or agent in self._avatars


def generate_offers(
    evidence_summary: EvidenceSummary, encoder: TheoryEncoder, sampler: FormSampler | None
) -> Iterator[str]:
    """Yield the input facts of asp/core/space.lp that offer forms. With no `sampler`, all are offered."""
    dialect, kinds = evidence_summary.seen.dialect, get_declared_leaves(evidence_summary.seen)
    held_resources = {
        name
        for inventories in evidence_summary.inventories.values()
        for inventory in inventories
        for name, _ in inventory
    }
    resources = [
        name for name in kinds if ("resource",) in encoder.kinds[name].properties or name in held_resources
    ]
    tested_resources = held_resources if dialect == "paper" else resources
    resource_forms: dict[int, str] = {}
    for entry in get_vocabulary(dialect).effects.values():
        if not is_basic_effect(entry) or is_idle_effect(entry, dialect):
            continue
        # In the paper's dialect any kind can be collected. In the others, its class makes it a resource.
        is_restricted = dialect != "paper" and is_resource_effect(entry)
        is_held_condition = bool(tested_resources) and any(verb == "needs" for verb, *_ in entry.properties)
        for params in generate_numbers(entry):
            forms = _index_forms(encoder, entry, params, resources if is_restricted else kinds)
            if sampler and is_held_condition:
                forms = {kind: form for kind, form in forms.items() if kind in tested_resources}
            if is_restricted and ("gives", "agent", "patient") in entry.properties:
                for patient, form in product(map(quote_string, resources), forms.values()):
                    yield f"guessable_on({patient},{form})."
            elif sampler and is_restricted:
                resource_forms |= dict.fromkeys(forms.values(), entry.name)
            elif sampler and any(
                ("removes", name) in entry.properties for name in get_kind_parameters(entry)
            ):
                yield from sampler.sample_removed_kinds(entry.name, forms)
            elif sampler and forms and get_kind_parameters(entry) and not is_held_condition:
                yield from sampler.sample_third_kinds(list(forms.values()))
            else:
                yield from (f"guessable({form})." for form in forms.values())
    if sampler and resource_forms:
        yield from sampler.sample_resource_forms(resource_forms)


def _index_forms(
    encoder: TheoryEncoder, entry: VocabularyEntry, params: dict[str, Value], third_kinds: Sequence[str]
) -> dict[str, int]:
    """Return the index of the form for each of `third_kinds`, or for "" if the effect names no kind."""
    names = get_kind_parameters(entry)[:1]
    return {
        kind: encoder.get_form_index(Rule("", "", entry.name, Params(dict.fromkeys(names, kind) | params)))
        for kind in (third_kinds if names else [""])
    }


def _format_offer(patient: str, agent: str, form: int) -> str:
    return f"offered({quote_string(patient)},{quote_string(agent)},{form})."
