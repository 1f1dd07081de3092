"""Read a tidy table of ratings. docs/experiments.md describes its columns."""

import os
from collections.abc import Collection

from tbrl.errors import InputError, SourceLocation, format_suggestion, require_extra
from tbrl.language import limits
from tbrl.language.files import PathLike
from tbrl.language.tables import normalize_label, parse_number_cell, read_table
from tbrl.studies.ratings.collinearity import get_rounding_error
from tbrl.studies.tables import unescape_cell

with require_extra("studies"):
    import pandas as pd

SCALES = ("humanness", "competence", "directedness")
MAX_RATING = 100
PREDICTORS = {
    "share of runs stuck": ("stuck_share",),
    "share of runs won": ("win_share",),
    "avatar/hazard": ("avatar/hazard",),
    "avatar/reward": ("avatar/reward",),
    "mobile/blocker": ("avatar/blocker", "tool/blocker"),
    "tool/target": ("tool/target",),
    "tool/tool": ("tool/tool",),
}
"""The predictors of Table 16, each the sum of these columns. One with a missing column is omitted."""
ERROR_COLUMNS = {name: f"rounding error of {name}" for name in PREDICTORS}
"""For each predictor, the column of the frame that bounds its rounding error."""
_LABEL_COLUMNS = ("participant", "game", "group")


def read_ratings(table: PathLike, omit: Collection[str], min_wins: int) -> pd.DataFrame:
    file, rows = os.fspath(table), []
    for row, source in read_table(table, (*_LABEL_COLUMNS, *SCALES, *(["rater_wins"] if min_wins else []))):
        if empty_columns := [column for column in _LABEL_COLUMNS if not row[column]]:
            raise source.make_error(f"the row has no {empty_columns[0]}")
        rows.append(
            {
                **{column: normalize_label(unescape_cell(row[column])) for column in _LABEL_COLUMNS},
                **{scale: parse_number_cell(row, scale, 0, MAX_RATING, source) for scale in SCALES},
                **{flag: _parse_flag(row, flag, source) for flag in ("simulated", "video_simulated")},
                **_read_predictors(row, source),
                "is_included": not min_wins or _parse_measure(row, "rater_wins", source) >= min_wins,
            }
        )
    if not rows:
        raise InputError("the table has no ratings", file, 1)
    frame = pd.DataFrame(rows)
    for game in set(omit) - set(frame["game"]):
        raise InputError(
            f"no rating is of the game '{game}'{format_suggestion(game, set(frame['game']))}", file
        )
    included = frame[frame["is_included"] & ~frame["game"].isin(list(omit))]
    if included.empty:
        raise InputError("no rating is left after applying --omit and --min-wins", file)
    return included.reset_index(drop=True)


def _read_predictors(row: dict[str, str], source: SourceLocation) -> dict[str, float]:
    predictors: dict[str, float] = {}
    for name, columns in PREDICTORS.items():
        if all(column in row for column in columns):
            values = [_parse_measure(row, column, source) for column in columns]
            predictors |= {name: sum(values), ERROR_COLUMNS[name]: sum(map(get_rounding_error, values))}
    return predictors


def _parse_measure(row: dict[str, str], column: str, source: SourceLocation) -> float:
    return parse_number_cell(row, column, 0, 1 if column.endswith("_share") else limits.MAX_MAGNITUDE, source)


def _parse_flag(row: dict[str, str], column: str, source: SourceLocation) -> bool:
    if (text := row.get(column, "false").lower()) not in ("true", "false", "1", "0"):
        raise source.make_error(f"{column} must be True or False, not '{row[column]}'")
    return text in ("true", "1")
