"""The question pairs of the prediction task. The bundled ones are the paper's Table 12."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import product

from tbrl.errors import InputError, SourceLocation
from tbrl.inference.sampling.questions import Involves, Question
from tbrl.language import Dialect, Level, Rule, Theory, read_game
from tbrl.language.files import PathLike, get_game_file, get_game_name, is_bundled_game, names_local_game
from tbrl.language.game_objects import GameSource, list_game_sources
from tbrl.language.level_cells import attach_levels
from tbrl.prior import Statement
from tbrl.prior.compiler.query_compiler import Query
from tbrl.records import QuestionPair
from tbrl.records.question_table import QuestionRow, read_question_table
from tbrl.studies.output_directory import compute_digest
from tbrl.workbench.ask import parse_question
from tbrl.workbench.evidence_parser import build_evidence_summary, get_leaves_in_play, parse_statement_in_play


@dataclass(frozen=True)
class ParsedQuestionPair:
    bias: str
    number: str
    triggers: frozenset[frozenset[str]]
    """Pairs of kinds. The first collision of any of them triggers the question pair."""
    imagined: tuple[Statement, ...]
    upheld: Question | None
    violated: Question | None
    """One of the two is None if the question has a single slider."""
    source: SourceLocation
    row: QuestionPair
    """The unparsed form, which records store."""

    @property
    def key(self) -> tuple[str, str]:
        return self.bias, self.number

    @property
    def sliders(self) -> dict[str, Question]:
        """The question of each slider that is asked, by name in `SLIDER_NAMES`."""
        return {name: getattr(self, name) for name in self.row.slider_names}


@dataclass(frozen=True)
class Block:
    """A game of the experiment, on its first level, with its questions."""

    name: str
    theory: Theory
    level: Level
    pairs: list[ParsedQuestionPair]


def read_blocks(
    questions: PathLike | None = None,
    games: GameSource | Iterable[GameSource] = (),
    dialect: Dialect | None = None,
    played_dialects: Mapping[str, Dialect] = frozendict(),
) -> list[Block]:
    """Return a block for each of `games` or, if there are none, for each game in the table `questions`.

    A name in `games` selects the table's game of that name. A file replaces a bundled game of its name.
    `dialect` overrides that of every game, and `played_dialects` that of each game file by name.
    """
    selected = index_games(games)
    files = {name for name, game in selected.items() if names_local_game(game) or get_game_file(game) != name}
    table = read_question_table(questions, supplied_games=files)
    blocks = []
    for name in selected or table.games:
        is_in_table = name in table.games and name not in files
        game = table.games[name] if is_in_table else selected[name]
        game_dialect = dialect or select_played_dialect(game, played_dialects.get(name))
        if is_in_table:
            theory, level = table.read_game(name, game_dialect)
        else:
            theory, level = read_game(game, dialect=game_dialect)[0]
            table.require_compatible(name, theory, SourceLocation(get_game_file(selected[name]), 1))
        blocks.append(build_block(name, theory, level, table.rows))
    if not blocks:
        raise InputError("the table has no questions", table.file, 1)
    return blocks


def select_played_dialect(game: GameSource, played_dialect: Dialect | None) -> Dialect | None:
    """Return the dialect in which to read `game`, given that of its recorded runs.

    Only a user's file can be read in several dialects: an object or a bundled game has its own.
    """
    is_user_file = isinstance(game, str | os.PathLike) and not is_bundled_game(game)
    return played_dialect if is_user_file else None


def index_games(games: GameSource | Iterable[GameSource]) -> dict[str, GameSource]:
    """Return `games` by name, which must be unique."""
    by_name: dict[str, GameSource] = {}
    for game in list_game_sources(games):
        if (name := get_game_name(game)) in by_name:
            raise InputError(f"two games are named '{name}'", get_game_file(game))
        by_name[name] = game
    return by_name


def build_block(name: str, theory: Theory, level: Level, rows: Iterable[QuestionRow]) -> Block:
    """Return the block of the game `name`, with those of `rows` that are about it."""
    # Only this level is played, and a record holds no other, so the game's other levels must have no effect.
    theory = attach_levels(replace(theory, level_cells=None, levels=()), [level])
    return Block(
        name, theory, level, [parse_pair(row, theory, source) for row, source in rows if row.game == name]
    )


def get_question_rows(blocks: Iterable[Block]) -> list[QuestionPair]:
    """Return the value of `Header.questions` for a record of `blocks`."""
    return [pair.row for block in blocks for pair in block.pairs]


def compute_question_digest(blocks: Iterable[Block]) -> str:
    """Return the digest of the parsed pairs of `blocks`, which an experiment's study.json stores."""
    return compute_digest(
        [
            [pair.key, sorted(map(sorted, pair.triggers)), _serialize_pair(pair)]
            for block in blocks
            for pair in block.pairs
        ]
    )


def _serialize_pair(pair: ParsedQuestionPair) -> str:
    return f"({', '.join(map(_serialize_question, (pair.imagined, pair.upheld, pair.violated)))})"


def _serialize_question(question: Question | None) -> str:
    """Return the text of `question` that is digested.

    This is a stored format: an experiment resumes only if it is reproduced exactly. The tags, `Goal` and
    `Params` included, are therefore literals that do not follow the names of any classes.
    """
    if question is None:
        return "None"
    if isinstance(question, tuple):
        return f"({', '.join(map(_serialize_question, question))}{',' if len(question) == 1 else ''})"
    if isinstance(question, Involves):
        return f"Involves(kind={question.kind!r})"
    if isinstance(question, Query):
        return f"Query(text={question.text!r})"
    params = f"params=Params({dict(question.params)!r})"
    if isinstance(question, Rule):
        kinds = f"patient={question.patient!r}, agent={question.agent!r}"
        return f"Rule({kinds}, effect={question.effect!r}, {params})"
    return f"Goal(condition={question.condition!r}, {params})"


def parse_pair(row: QuestionPair, theory: Theory, source: SourceLocation) -> ParsedQuestionPair:
    """Parse `row` against the kinds of `theory`. Errors are located at `source`."""
    try:
        evidence_summary = build_evidence_summary(theory, ())
        triggers = _parse_triggers(row.trigger, theory, source)
        imagined = (
            (parse_statement_in_play(row.imagined, evidence_summary.seen, "<question>"),)
            if row.imagined
            else ()
        )
        upheld, violated = (
            parse_question(text, evidence_summary) if text else None for text in (row.upheld, row.violated)
        )
    except InputError as error:
        is_in_other_file = error.file not in (source.file, "<question>")
        raise source.make_error(error.headline if is_in_other_file else error.reason) from None
    return ParsedQuestionPair(row.bias, row.pair, triggers, imagined, upheld, violated, source, row)


def _parse_triggers(text: str, theory: Theory, source: SourceLocation) -> frozenset[frozenset[str]]:
    triggers: set[frozenset[str]] = set()
    for collision in re.split(r"(?<=[^\s/])\s+or\s+(?=[^\s/])", text):
        if len(names := collision.split("/")) != 2:
            raise source.make_error(f"a trigger is KIND/KIND, or several joined by `or`, not '{collision}'")
        triggers.update(
            map(frozenset, product(*(get_leaves_in_play(name.strip(), theory, source) for name in names)))
        )
    return frozenset(triggers)
