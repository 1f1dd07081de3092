"""Find another way to read a game that is refused or partly ignored: another dialect, or tab width."""

import re
from collections.abc import Sequence

from tbrl.errors import Diagnostic, IgnoredInputWarning, InputError
from tbrl.language.detection import DEFAULT_DIALECT, detect_dialect, parse_dialect
from tbrl.language.level_parser import parse_level
from tbrl.language.parser import parse
from tbrl.language.syntax import iterate_code_lines, split_lines
from tbrl.language.theory import DIALECTS, Dialect
from tbrl.language.validation import validate
from tbrl.language.vocabulary import get_vocabulary

_EDITOR_TAB_WIDTHS = (8, 4, 2)


def suggest_reading(
    text: str, dialect: Dialect | None, level_texts: Sequence[str], problems: Sequence[Diagnostic]
) -> str | None:
    """Return advice on a reading of the game `text` and its levels that has none of `problems`, if any.

    `dialect` is the one that the user named. Other dialects are tried only for a file with no marks.
    """
    try:
        lines = list(iterate_code_lines(text, ""))
        if not lines:
            return None
        known_dialect = parse_dialect(dialect, lines[0][1]) if dialect else detect_dialect(lines)
    except InputError:
        return None
    problem_lines = {(problem.line, problem.text.strip()) for problem in problems}

    def reads_cleanly(game_text: str, candidate: Dialect) -> bool:
        try:
            theory = parse(game_text, dialect=candidate)
            warnings = [*validate(theory)]
            for level_text in level_texts:
                warnings += parse_level(level_text, theory).warnings
        except InputError:
            return False
        return not any(
            isinstance(warning, IgnoredInputWarning) or (warning.line, warning.text.strip()) in problem_lines
            for warning in warnings
        )

    hints, current_dialect = [], known_dialect or DEFAULT_DIALECT
    tab_line = next((source.line for code, source in lines if re.match(r" *\t", code)), None)
    if tab_line and any(
        reads_cleanly(_expand_indentation(text, width), current_dialect) for width in _EDITOR_TAB_WIDTHS
    ):
        width = get_vocabulary(current_dialect).tab_width
        hints.append(
            f"line {tab_line} is indented with a tab, which has width {width} in the {current_dialect} "
            "dialect, so indent with spaces"
        )
    candidates = (
        () if known_dialect else (name for name in DIALECTS if name not in ("paper", DEFAULT_DIALECT))
    )
    if clean_dialects := [candidate for candidate in candidates if reads_cleanly(text, candidate)]:
        hints.append(
            f"the file has no mark of a dialect, so it was read as {DEFAULT_DIALECT}, but it reads cleanly "
            f"as {' or '.join(clean_dialects)}: select one with --dialect NAME or `BasicGame dialect=NAME`"
        )
    return "; ".join(hints) or None


def _expand_indentation(text: str, tab_width: int) -> str:
    rows = (source.text for source in split_lines(text, ""))
    return "\n".join(re.sub(r"^\s+", lambda indent: indent[0].expandtabs(tab_width), row) for row in rows)
