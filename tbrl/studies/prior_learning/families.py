"""Grouping of games with their variants, so that no fold is evaluated on a near copy of a training game."""

import hashlib
import re
from collections.abc import Collection, Mapping, Sequence
from itertools import combinations

from tbrl.errors import format_suggestion
from tbrl.language import Theory
from tbrl.language.files import PathLike
from tbrl.language.tables import normalize_label, read_table
from tbrl.prior.strong_components import find_strong_components
from tbrl.studies.tables import unescape_cell

MIN_SUBSTRING_LENGTH = 5
"""A shorter name links another only as whole words of it."""
MIN_PREFIX_LENGTH = 8
"""One-word names are linked if they start with this many equal letters."""
MIN_RULE_SIMILARITY = 0.5
"""The fraction of their rules that two games must share to be variants, whatever their names."""
MIN_SHARED_RULES = 5

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")


def find_families(
    names: Sequence[str], theories: Sequence[Theory], labels: Sequence[str | None] = ()
) -> list[str]:
    """Return each game's family, named by a member's label or else after its member with the shortest name.

    Two games that both have `labels` are linked only if those are equal.
    """
    labels = labels or [None] * len(names)
    words = [[word.lower() for word in _WORD.findall(name)] for name in names]
    rules = [{(rule.patient, rule.agent, rule.effect) for rule in theory.rules} for theory in theories]
    neighbours: list[list[int]] = [[] for _ in names]
    for first, second in combinations(range(len(names)), 2):
        if labels[first] and labels[second]:
            is_linked = labels[first] == labels[second]
        else:
            is_linked = (
                _contains_name(words[first], words[second])
                or _contains_name(words[second], words[first])
                or _share_prefix(words[first], words[second])
                or _have_similar_rules(rules[first], rules[second])
            )
        if is_linked:
            neighbours[first].append(second)
            neighbours[second].append(first)
    families = list(names)
    for members in find_strong_components(range(len(names)), neighbours.__getitem__):
        options = [label for index in members if (label := labels[index])] or [names[n] for n in members]
        family = min(options, key=lambda name: (len(name), name))
        for index in members:
            families[index] = family
    return families


def read_families(path: PathLike, stems: Mapping[str, str]) -> dict[str, str]:
    """Return the family of each game in the table `path`, which names it by its key or value in `stems`."""
    families: dict[str, str] = {}
    for row, source in read_table(path, ("game", "family")):
        game, family = (normalize_label(unescape_cell(row[column])) for column in ("game", "family"))
        names = [name for name, stem in stems.items() if game in map(normalize_label, (name, stem))]
        if not names:
            raise source.make_error(f"no game is named '{game}'{format_suggestion(game, stems)}")
        for name in names if family else ():
            if families.setdefault(name, family) != family:
                raise source.make_error(f"the game '{name}' is already in the family '{families[name]}'")
    return families


def assign_folds(families: Collection[str], fold_count: int, seed: int) -> Mapping[str, int]:
    """Return each family's fold. The folds' sizes differ by at most one family."""
    shuffled = sorted(set(families), key=lambda name: hashlib.sha256(ascii((seed, name)).encode()).digest())
    return {family: index % fold_count for index, family in enumerate(shuffled)}


def _contains_name(words: Sequence[str], other_words: Sequence[str]) -> bool:
    """Return whether `other_words` is part of `words`. A number in it matches only an equal name."""
    name, other_name = "".join(words), "".join(other_words)
    if not other_words or any(word.isdecimal() for word in other_words):
        return bool(words) and words == other_words
    if len(other_name) >= MIN_SUBSTRING_LENGTH:
        return other_name in name
    return f" {' '.join(other_words)} " in f" {' '.join(words)} "


def _share_prefix(words: Sequence[str], other_words: Sequence[str]) -> bool:
    return len(words) == len(other_words) == 1 and (
        words[0][:MIN_PREFIX_LENGTH] == other_words[0][:MIN_PREFIX_LENGTH]
    )


def _have_similar_rules(rules: set[tuple[str, str, str]], other_rules: set[tuple[str, str, str]]) -> bool:
    shared_count = len(rules & other_rules)
    return shared_count >= max(MIN_SHARED_RULES, MIN_RULE_SIMILARITY * max(len(rules), len(other_rules)))
