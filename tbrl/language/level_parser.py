"""Parse the text of a level according to its game's dialect."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath

from tbrl.errors import InputWarning, SourceLocation, format_suggestion
from tbrl.language import limits
from tbrl.language.hierarchy import get_hierarchy
from tbrl.language.level import Level, Placement
from tbrl.language.syntax import parse_code_line, split_lines
from tbrl.language.theory import Theory
from tbrl.language.vocabulary import get_vocabulary

_EMPTY_CELL_CHARACTERS = ". "


def parse_level(text: str, theory: Theory, file: str = "<level>") -> Level:
    """Parse a level of the game `theory`. The level must contain exactly one avatar."""
    rows, theory = _read_own_mapping(split_lines(text, file), theory)
    if not any(row.text.strip() for row in rows):
        raise SourceLocation(file, 1).make_error("the level is empty")
    width = _compute_width([row.text for row in rows if row.text.strip()])
    warnings: list[InputWarning] = []
    if "first_row_sets_width" in get_vocabulary(theory.dialect).syntax:
        width = min(width, len(rows[0].text))
        warnings += _check_gvgai_rows(rows, width)
    else:
        rows = [row for row in rows if row.text.strip() or len(row.text) == width]
        _validate_rectangular(rows, width)
    if max(width, len(rows)) > limits.MAX_LEVEL_SIDE:
        raise SourceLocation(file, 1).make_error(
            f"the level is over the limit of {limits.MAX_LEVEL_SIDE:,} cells per side"
        )
    placements = _build_placements(rows, width, theory, warnings)
    return Level(width, len(rows), placements, PurePath(file).name, tuple(warnings))


def _read_own_mapping(rows: list[SourceLocation], theory: Theory) -> tuple[list[SourceLocation], Theory]:
    """Return the rows of the grid, and `theory` with the level's own LevelMapping if it has one.

    GVGAI's level generator writes a LevelMapping section, and then the grid under LevelDescription.
    """
    filled_indices = [index for index, row in enumerate(rows) if row.text.strip()]
    if not filled_indices or rows[filled_indices[0]].text.strip() != "LevelMapping":
        return rows, theory
    mapping: dict[str, tuple[str, ...]] = {}
    for index in filled_indices[1:]:
        row = rows[index]
        if row.text.strip() == "LevelDescription":
            width = len(rows[filled_indices[-1]].text)
            grid_rows = [line for line in rows[index + 1 :] if line.text.strip() or len(line.text) == width]
            return grid_rows, replace(theory, mapping=tuple(mapping.items()))
        if ">" not in row.text:
            break
        character, names = parse_code_line(row.text.rstrip(), "mapping", row)
        mapping[character] = names
    raise rows[filled_indices[0]].make_error("expected a LevelDescription line after this LevelMapping")


def _compute_width(rows: list[str]) -> int:
    """Return the level's width. Trailing whitespace counts only if it pads unequal rows to one length."""
    raw_lengths, trimmed_lengths = {len(row) for row in rows}, {len(row.rstrip()) for row in rows}
    return max(raw_lengths if len(raw_lengths) == 1 and len(trimmed_lengths) > 1 else trimmed_lengths)


def _validate_rectangular(rows: list[SourceLocation], width: int) -> None:
    if all(len(row.text) >= width for row in rows):
        return
    [(modal_length, _)] = Counter(len(row.text.rstrip()) for row in rows).most_common(1)
    irregular_row = next(row for row in rows if len(row.text.rstrip()) != modal_length)
    length = len(irregular_row.text.rstrip())
    raise irregular_row.make_error(
        f"this row has {length} cells, where others have {modal_length}", min(length, modal_length) + 1
    )


def _check_gvgai_rows(rows: list[SourceLocation], width: int) -> Iterator[InputWarning]:
    if not width:
        raise rows[0].make_error("the first line is empty, and in GVGAI it sets the level's width")
    if long_row := next((row for row in rows if len(row.text.rstrip()) > width), None):
        yield long_row.make_ignored_warning(
            f"rows are truncated to the first line's {width} cells, as in GVGAI", width + 1
        )
    if blank_row := next((row for row in rows if not row.text.strip() and len(row.text) < width), None):
        yield blank_row.make_warning("an empty line counts as a row of the level, as in GVGAI")


def get_level_mapping(theory: Theory) -> dict[str, tuple[str, ...]]:
    """Return the kinds that each level character creates, including the dialect's implicit characters."""
    if theory.dialect == "paper" and not theory.mapping:
        return _derive_mapping_from_names(theory)
    implicit_mapping = get_vocabulary(theory.dialect).implicit_mapping
    return {character: (name,) for character, name in implicit_mapping.items()} | dict(theory.mapping)


def _derive_mapping_from_names(theory: Theory) -> dict[str, tuple[str, ...]]:
    """Return a mapping such as `A` for the avatar, `2` for `type2` and `b` for `box`.

    A character that two kinds would share is left unmapped.
    """
    kinds = get_hierarchy(theory)
    character_by_kind = {
        name: name[-1] if name[-1].isdigit() else name[0]
        for name in kinds.leaves
        if name not in kinds.avatars
    }
    character_counts = Counter(character_by_kind.values())
    mapping: dict[str, tuple[str, ...]] = {
        character: (name,)
        for name, character in character_by_kind.items()
        if character_counts[character] == 1
    }
    return mapping | {"A": kinds.avatars[:1]}


def _build_placements(
    rows: list[SourceLocation], width: int, theory: Theory, warnings: list[InputWarning]
) -> tuple[Placement, ...]:
    mapping, kinds = get_level_mapping(theory), get_hierarchy(theory)
    placements: list[Placement] = []
    unmapped_characters: set[str] = set()
    avatar_row: SourceLocation | None = None
    for y, row in enumerate(rows):
        for x, character in enumerate(row.text.rstrip()[:width]):
            if (
                character not in mapping
                and character not in _EMPTY_CELL_CHARACTERS
                and character not in unmapped_characters
            ):
                unmapped_characters.add(character)
                reason = f"{character!r} is not in the LevelMapping (mapped: {' '.join(mapping)})"
                if theory.dialect == "paper":
                    raise row.make_error(reason, x + 1)
                warnings.append(row.make_ignored_warning(f"{reason}, so it creates nothing", x + 1))
            for name in mapping.get(character, ()):
                if name not in kinds:
                    suggestion = format_suggestion(name, kinds)
                    raise row.make_error(
                        f"{character!r} is mapped to the unknown kind '{name}'{suggestion}",
                        x + 1,
                    )
                if kinds[name].is_abstract:
                    raise row.make_error(
                        f"{character!r} is mapped to '{name}', which only groups other kinds", x + 1
                    )
                if kinds[name].is_avatar:
                    if avatar_row is not None:
                        raise row.make_error(
                            f"a second avatar: the first is on line {avatar_row.line}", x + 1
                        )
                    avatar_row = row
                placements.append(Placement(name, x, y))
            if len(placements) > limits.MAX_LEVEL_SPRITES:
                raise row.make_error(f"more than the limit of {limits.MAX_LEVEL_SPRITES:,} sprites", x + 1)
    if avatar_row is None:
        raise SourceLocation(rows[0].file, rows[0].line).make_error("the level has no avatar")
    return tuple(placements)
