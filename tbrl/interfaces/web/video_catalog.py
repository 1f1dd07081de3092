"""The list of rated records. A study selects them at its first start, and loads them when it resumes."""

from collections import deque
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from tbrl.engine import Game
from tbrl.errors import InputError
from tbrl.interfaces.replay.frames import iterate_states
from tbrl.interfaces.web.journal import read_journal
from tbrl.interfaces.web.videos import Video, VideosByGame
from tbrl.language import read_text, to_vgdl
from tbrl.language.files import PathLike
from tbrl.records import RecordedRun, find_record_files, read_record
from tbrl.records.versions import read_version, require_version
from tbrl.studies.output_directory import compute_digest, write_atomically

FILE_NAME = "videos.json"
VERSION = 1
MIN_STEP_COUNT = 10
"""The minimum for a video in which every run was given up."""
_HUMAN_GROUP_NAMES = {"human", "humans", "people", "person"}


class CatalogEntry(msgspec.Struct):
    game: str
    group: str
    video: str
    run_count: int
    digest: str


class Catalog(msgspec.Struct):
    version: int
    videos: list[CatalogEntry]


def read_videos(
    groups: Mapping[str, PathLike],
    games: Mapping[str, Game],
    run_count: int,
    catalog_path: Path | None = None,
) -> VideosByGame:
    """Return the videos listed in `catalog_path` or, if that file does not exist, all complete ones."""
    catalog = _read_catalog(catalog_path) if catalog_path and catalog_path.is_file() else None
    if catalog and (listed_groups := {entry.group for entry in catalog.videos}) != set(groups):
        reason = f"the study here rates the groups {', '.join(sorted(listed_groups))}: repeat its --rate"
        raise InputError(reason, str(catalog_path))
    videos_by_game: VideosByGame = {name: {} for name in games}
    for group, source in groups.items():
        players = list(_read_players(group, source))
        for name, game in games.items():
            candidates = [
                (Video(player.name, player.human, _get_ended_runs(player, name)[:run_count]), path)
                for player, path in players
            ]
            if catalog:
                entries = [entry for entry in catalog.videos if (entry.game, entry.group) == (name, group)]
                by_name = {video.name: video for video, _ in candidates}
                videos = [_restore_video(entry, by_name.get(entry.video), source) for entry in entries]
            else:
                videos = _select_complete([video for video, path in candidates if not _is_dropout(path)])
            if not videos:
                reason = f"no record here has a finished run of {name} to rate (drop-outs are left out)"
                raise InputError(reason, str(source))
            for run in (run for video in videos for run in video.runs):
                _verify_run(run, game)
            videos_by_game[name][group] = videos
    return videos_by_game


def write_catalog(path: Path, videos_by_game: VideosByGame) -> None:
    entries = [
        CatalogEntry(game, group, video.name, len(video.runs), _compute_digest(video))
        for game, videos_by_group in videos_by_game.items()
        for group, videos in videos_by_group.items()
        for video in videos
    ]
    write_atomically(path, msgspec.json.format(msgspec.json.encode(Catalog(VERSION, entries)), indent=1))


def _read_catalog(path: Path) -> Catalog:
    try:
        require_version("video catalog", read_version(text := read_text(path)), VERSION, path)
        return msgspec.json.decode(text, type=Catalog)
    except ValueError as error:
        raise InputError(f"not a video catalog: {error}", str(path)) from None


def _read_players(group: str, source: PathLike) -> Iterator[tuple[Video, Path]]:
    """Yield each record under `source`, as a video of all its runs, with its directory."""
    for file in find_record_files(source):
        record = read_record(file)
        if group.casefold() in _HUMAN_GROUP_NAMES and not record.header.human:
            reason = f"this player is simulated, so its group cannot be named '{group}'"
            raise InputError(reason, str(file), 1)
        name = file.parent.relative_to(source).as_posix() if Path(source).is_dir() else "."
        yield Video(file.parent.name if name == "." else name, record.header.human, record.runs), file.parent


def _get_ended_runs(player: Video, game_name: str) -> list[RecordedRun]:
    return [run for run in player.runs if run.start.name == game_name and run.outcome]


def _is_dropout(directory: Path) -> bool:
    """Return whether `directory` belongs to a participant who has not finished their experiment."""
    journal = read_journal(directory)
    return bool(journal and journal.header.participant and journal.get_completion() is None)


def _select_complete(videos: list[Video]) -> list[Video]:
    """Omit players who gave up at once, or who played fewer runs than their group without a final win."""
    nontrivial = [
        video
        for video in videos
        if any(run.outcome != "stuck" for run in video.runs)
        or sum(len(run.steps) for run in video.runs) >= MIN_STEP_COUNT
    ]
    run_count = max((len(video.runs) for video in nontrivial), default=0)
    return [video for video in nontrivial if len(video.runs) == run_count or video.runs[-1].outcome == "win"]


def _restore_video(entry: CatalogEntry, current: Video | None, source: PathLike) -> Video:
    video = current and Video(current.name, current.human, current.runs[: entry.run_count])
    if not video or _compute_digest(video) != entry.digest:
        raise InputError(
            f"the video '{entry.video}' of {entry.game} has {'changed' if video else 'been removed'} since "
            f"the study began: restore its record, or delete its entry from the study's {FILE_NAME}",
            str(source),
        )
    return video


def _compute_digest(video: Video) -> str:
    return compute_digest([[run.start.seed, [step.action for step in run.steps]] for run in video.runs])


def _verify_run(run: RecordedRun, game: Game) -> None:
    """Bind `run` to `game`, and check that it replays there."""
    sprites = [(kind, x, y) for kind, x, y, _ in game.level.placements]
    if run.start.game != to_vgdl(game.theory) or run.start.sprites != sprites:
        raise run.source.make_error(
            f"this run of {run.start.name} differs in rules or level from the game that raters play"
        )
    run.game = game
    deque(iterate_states(run), maxlen=0)
