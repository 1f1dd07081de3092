"""Any input gives a result or an error with a file and a line."""

import re
from contextlib import contextmanager

from hypothesis import given, settings
from hypothesis import strategies as st

from tbrl.errors import InputError
from tbrl.language import (
    DIALECTS,
    bundled_games,
    find_game_files,
    get_vocabulary,
    parse,
    parse_level,
    parse_line,
    read_text,
    read_theory,
    to_vgdl,
    validate,
)

GAMES = [read_text(find_game_files(game)[0]) for game in bundled_games()]
THEORIES = [read_theory(game) for game in bundled_games()]
ENTRIES = [
    entry
    for vocabulary in map(get_vocabulary, DIALECTS)
    for table in (vocabulary.effects, vocabulary.classes, vocabulary.terminations)
    for entry in table.values()
]
EDGE_CASE_TOKENS = [
    *">=,#\t\n\r\0\x0c\u2028é",
    "",
    "\n  ",
    "EOS",
    "TIME",
    "1e99",
    "-0.0",
    "9" * 30,
    ".5",
    "a,b",
    "dialect=empa",
]
TOKENS = sorted({*EDGE_CASE_TOKENS, *" ".join(GAMES).split(), *(entry.name for entry in ENTRIES)})
KEYS = sorted({key for entry in ENTRIES for key in entry.parameters})

token = st.sampled_from(EDGE_CASE_TOKENS) | st.sampled_from(TOKENS) | st.text(max_size=3)
fragment = token | st.builds(" {}={} ".format, st.sampled_from(KEYS), token)


@st.composite
def mutated_games(draw):
    fragments = re.split(r"(\s+|=)", re.sub("#.*", "", draw(st.sampled_from(GAMES))))
    for _ in range(draw(st.integers(1, 3))):
        fragments[draw(st.integers(0, len(fragments) - 1))] = draw(fragment)
    return "".join(fragments)


@contextmanager
def assert_errors_have_locations():
    try:
        yield
    except InputError as error:
        assert str(error).startswith(f"fuzz:{error.line}:"), error


@settings(max_examples=400)
@given(mutated_games() | st.text(), st.none() | st.sampled_from(DIALECTS))
def test_fuzzed_games(text, dialect):
    with assert_errors_have_locations():
        theory = parse(text, "fuzz", dialect)
        try:
            assert parse(to_vgdl(theory)) == theory
        except InputError as error:
            raise AssertionError("a printed theory does not parse") from error
        validate(theory)
        parse_level("A", theory, "fuzz")


@given(st.lists(fragment, max_size=6).map(" ".join), st.sampled_from(THEORIES))
def test_fuzzed_statements(text, theory):
    with assert_errors_have_locations():
        parse_line(text, theory, "fuzz")


@given(st.text("A2w. \t\r\n#é", max_size=12) | st.text(), st.sampled_from(THEORIES))
def test_fuzzed_levels(text, theory):
    with assert_errors_have_locations():
        level = parse_level(text, theory, "fuzz")
        assert all(0 <= x < level.width and 0 <= y < level.height for _, x, y, _ in level.placements)
