import subprocess
import sys
from importlib.resources import files
from typing import get_args

import clingo
import pytest

from tbrl.language import DIALECTS, get_vocabulary
from tbrl.language.fact_reader import read_facts
from tbrl.language.vocabulary import ParameterType

TABLES = sorted((files("tbrl") / "asp" / "vgdl").iterdir(), key=str)


def convert_symbol(symbol):
    if symbol.type == clingo.SymbolType.Number:
        return symbol.number
    if symbol.type == clingo.SymbolType.String:
        return symbol.string
    return (symbol.name, *map(convert_symbol, symbol.arguments)) if symbol.arguments else symbol.name


def test_python_reads_the_same_facts_as_clingo():
    control = clingo.Control()
    for table in TABLES:
        control.load(str(table))
    control.ground([("base", [])])
    parsed_facts = {(predicate, *row) for predicate, rows in read_facts(TABLES).items() for row in rows}
    assert parsed_facts == {convert_symbol(atom.symbol) for atom in control.symbolic_atoms}


def test_parameters_belong_to_declared_entries_and_are_stated_once():
    facts = read_facts(TABLES)
    declared = {*facts["effect"], *facts["sprite_class"], *facts["termination"]}
    assert {row[:2] for row in facts["takes"]} <= declared
    assert {row[0] for row in facts["does"] + facts["does_if"] + facts["family"]} <= {
        name for name, _ in declared
    }
    assert {row[3] for row in facts["takes"]} <= set(get_args(ParameterType))
    assert len({row[:3] for row in facts["takes"]}) == len(facts["takes"])


@pytest.mark.parametrize("dialect", DIALECTS)
def test_effect_properties_refer_to_the_patient_the_agent_or_a_parameter(dialect):
    for entry in get_vocabulary(dialect).effects.values():
        for functor, *arguments in entry.properties:
            assert set(arguments) <= {"patient", "agent", "at_least", "at_most", *entry.parameters}, (
                entry.name,
                functor,
            )


def test_the_language_package_imports_neither_clingo_nor_prolog():
    code = "import sys, tbrl.language; tbrl.language.read_game('fill_the_gaps'); print(*sys.modules)"
    assert not {"clingo", "pyswip.core"} & set(
        subprocess.check_output([sys.executable, "-c", code], text=True).split()
    )
