"""docs/vgdl.md, docs/games.md and the limits in docs/solve.md agree with the code."""

import re
from pathlib import Path

import pytest

from tbrl.errors import InputError
from tbrl.language import (
    DIALECTS,
    bundled_games,
    get_vocabulary,
    limits,
    parse,
    parse_level,
    read_game,
    validate,
)

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "vgdl.md").read_text(encoding="utf-8")
DIALECT_LETTERS = {"paper": "P", "gvgai": "G", "empa": "E", "colas": "C", "py-vgdl": "V"}


def find_section(page, title):
    return re.search(rf"^#+ {title}\n(.*?)(?=^#|\Z)", page, re.M | re.S)[1]


def find_code_block(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE, re.S)[1]


def find_code_spans(text):
    return set(re.findall(r"`(\w+)`", text))


@pytest.mark.parametrize("table", ["effects", "classes", "terminations"])
def test_the_tables_match_the_vocabulary(table):
    text = find_section(PAGE, table.title())
    common = find_code_spans(text.partition("|")[0])
    rows = re.findall(r"^\| `(\w+)` \|(.*?)\|(.*?)\|", text, re.M)
    documented = {
        name: (dialects.split(), find_code_spans(parameters) - common) for name, dialects, parameters in rows
    }
    actual = {}
    for dialect in DIALECTS:
        for name, entry in getattr(get_vocabulary(dialect), table).items():
            dialects, parameters = actual.setdefault(name, ([], set()))
            dialects.append(DIALECT_LETTERS[dialect])
            parameters |= set(entry.parameters) - common
    assert documented == actual


def test_the_limits_are_those_enforced():
    agent_page = (DOCS / "solve.md").read_text(encoding="utf-8")
    tables = find_section(PAGE, "Limits") + find_section(agent_page, "Limits")
    documented = re.findall(r"\| ([\d,]+) \|", tables)
    assert documented == [f"{value:,}" for name, value in vars(limits).items() if name.isupper()]


def test_the_examples_work():
    theory = parse(find_code_block("vgdl"))
    assert validate(theory) + parse_level(find_code_block("level"), theory).warnings == ()
    with pytest.raises(InputError) as exception_info:
        validate(parse(find_code_block("vgdl").replace("door hero", "dor hero"), "keys.vgdl"))
    assert f"{exception_info.value}\n" == find_code_block("text")
    exec(find_code_block("python"), {})


@pytest.mark.parametrize("game", bundled_games())
def test_each_bundled_game_has_a_card(game):
    theory, level = read_game(game)[0]
    card = find_section((DOCS / "games.md").read_text(encoding="utf-8"), game)
    assert f"`{theory.dialect}`, {level.width} by {level.height}" in card
