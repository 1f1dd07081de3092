"""`tbrl.play` and `tbrl.experiment`: read the inputs, claim the output directory and run the server."""

import json
import os
import re
import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import datetime
from pathlib import Path

from tbrl.engine import Game
from tbrl.environment.observation_modes import ObservationModeName
from tbrl.errors import InputError
from tbrl.interfaces.web import server, video_catalog
from tbrl.interfaces.web.export import PARTICIPANTS, export_tables
from tbrl.interfaces.web.game_play import Timing
from tbrl.interfaces.web.instructions import parse_instructions
from tbrl.interfaces.web.protocols import FreePlay, FreeTask, GameExperiment, StudyTexts, TaskExperiment
from tbrl.interfaces.web.recruiting import DEFAULT_ID_PARAMETERS, format_links
from tbrl.interfaces.web.session import ExperimentProtocol
from tbrl.interfaces.web.session_registry import SessionRegistry
from tbrl.interfaces.web.videos import VideosByGame
from tbrl.language import Dialect, read_game, read_text, to_vgdl
from tbrl.language.diagnostics import reject_ignored_input
from tbrl.language.files import PathLike, as_list, get_game_name
from tbrl.language.game_objects import GameSource, LevelSelection, list_game_sources
from tbrl.records.entries import build_observe_setting
from tbrl.studies.biases.play import RUNS
from tbrl.studies.biases.questions import compute_question_digest, read_blocks
from tbrl.studies.output_directory import claim_directory, compute_digest
from tbrl.tasks import TASKS
from tbrl.tasks.generators import parse_task_name

DEFAULT_HOST, DEFAULT_PORT = "127.0.0.1", 8000
MAX_PACE = 60


def play(
    game: GameSource,
    *,
    level: LevelSelection = None,
    dialect: Dialect | None = None,
    out: PathLike | None = None,
    seed: int = 0,
    max_steps: int | None = None,
    pace: float | None = None,
    simulated: bool = False,
    host: str = DEFAULT_HOST,
    port: int = DEFAULT_PORT,
    public_names: str | Sequence[str] = (),
    observe: ObservationModeName | None = None,
) -> None:
    """Serve a game or a 2021 task to one player. The arguments are the options of `tbrl play`."""
    name, timing = get_game_name(game), _create_timing(max_steps, pace)
    public_urls = [server.parse_public_url(name) for name in as_list(public_names)]
    protocol: ExperimentProtocol
    games: list[Game] = []
    mode = _select_observation_mode(observe, _is_task(game))
    if _is_task(game):
        _reject_options("a task", level=level, dialect=dialect)
        protocol, design = FreeTask(name, timing), name
    else:
        games = [Game(*pair) for pair in read_game(game, level, dialect)]
        protocol, design = FreePlay(name, games, timing, mode), _compute_games_digest(games)
    directory = Path(out or f"plays/{name}-{datetime.now():%Y%m%d-%H%M%S}")
    settings = {"study": "play", "game": design, "seed": seed, "simulated": simulated, **asdict(timing)}
    settings |= _get_size_setting(directory, games) | build_observe_setting(mode)
    with server.open_listener(host, port) as listener, claim_directory(directory, settings):
        is_private = server.is_loopback(listener) and not public_names
        registry = SessionRegistry(directory, protocol, seed, simulated, requires_key=not is_private)
        registry.needs_keyboard = isinstance(protocol, FreePlay)
        server.run_server(
            registry, listener, public_urls, _create_announcer(server.format_address(listener), directory)
        )


def experiment(
    games: GameSource | Iterable[GameSource] = (),
    *,
    out: PathLike,
    protocol: int | None = None,
    questions: PathLike | None = None,
    runs: int | None = None,
    rate: Mapping[str, PathLike] | None = None,
    watch: float = 10,
    instructions: PathLike | None = None,
    completion_code: str = "",
    completion_url: str = "",
    id_parameter: str | None = None,
    participants: int = 1000,
    seed: int = 0,
    max_steps: int | None = 2000,
    pace: float | None = None,
    simulated: bool = False,
    host: str = DEFAULT_HOST,
    port: int = DEFAULT_PORT,
    public_names: str | Sequence[str] = (),
    dialect: Dialect | None = None,
    observe: ObservationModeName | None = None,
) -> None:
    """Serve an experiment to many participants. The arguments are the options of `tbrl play --experiment`."""
    game_sources = list_game_sources(games)
    timing, texts = (
        _create_timing(max_steps, pace),
        _read_study_texts(instructions, completion_code, completion_url),
    )
    public_urls = [server.parse_public_url(name) for name in as_list(public_names)]
    directory, id_parameters = Path(out), (id_parameter,) if id_parameter else DEFAULT_ID_PARAMETERS
    videos: VideosByGame = {}
    experiment_protocol: ExperimentProtocol
    design: dict[str, object]
    if protocol not in (None, 2021, 2022):
        raise InputError(f"protocol must be 2021 or 2022, not {protocol}")
    has_tasks = protocol == 2021 or (not protocol and any(map(_is_task, game_sources)))
    mode = _select_observation_mode(observe, has_tasks)
    if has_tasks:
        _reject_options("the 2021 protocol", questions=questions, runs=runs, rate=rate, dialect=dialect)
        tasks = [
            parse_task_name(os.fspath(name) if isinstance(name, str | os.PathLike) else get_game_name(name))
            for name in game_sources
        ] or list(TASKS)
        experiment_protocol, design = TaskExperiment(tasks, timing, texts), {"tasks": tasks}
    else:
        experiment_protocol, design, videos = _create_game_experiment(
            game_sources, questions, dialect, runs or RUNS, rate or {}, watch, timing, texts, directory, mode
        )
    settings = {"study": "experiment", **design, "seed": seed, "simulated": simulated, **asdict(timing)}
    with server.open_listener(host, port) as listener, claim_directory(directory, settings):
        if videos and not (directory / video_catalog.FILE_NAME).exists():
            video_catalog.write_catalog(directory / video_catalog.FILE_NAME, videos)
        registry = SessionRegistry(
            directory, experiment_protocol, seed, simulated, id_parameters, participants
        )
        registry.needs_keyboard = isinstance(experiment_protocol, GameExperiment)
        local_url = server.format_address(listener)
        links = format_links(str(public_urls[0]) if public_urls else local_url, id_parameters)
        announce = _create_announcer(f"{local_url}\n{links}", directory)
        server.run_server(registry, listener, public_urls, announce, lambda: _write_tables(directory))


def _write_tables(directory: Path) -> None:
    if (directory / PARTICIPANTS).is_dir():
        paths, errors = export_tables(directory)
        with suppress(OSError):  # After SIGHUP, the terminal may be closed.
            print(*errors, " ".join(["Wrote", *map(str, paths)]), sep="\n", file=sys.stderr)


def _create_game_experiment(
    game_sources: Sequence[GameSource],
    questions: PathLike | None,
    dialect: Dialect | None,
    run_count: int,
    rate: Mapping[str, PathLike],
    watch_seconds: float,
    timing: Timing,
    texts: StudyTexts,
    output_directory: Path,
    observe: ObservationModeName,
) -> tuple[ExperimentProtocol, dict[str, object], VideosByGame]:
    """Return the 2022 protocol, its settings for study.json, and the videos to rate."""
    if not 0 <= watch_seconds <= 3600:
        raise InputError(f"watch must be from 0 to 3600 seconds, not {watch_seconds}")
    blocks = read_blocks(questions, game_sources, dialect)
    if observe == "states" and not questions:  # The paper's questions state rules of its games.
        blocks = [replace(block, pairs=[]) for block in blocks]
    for block in blocks:
        reject_ignored_input(block.theory, block.level)
    if questions and not rate and not any(block.pairs for block in blocks):
        raise InputError("no question is about any of the selected games", os.fspath(questions), 1)
    games = {block.name: Game(block.theory, block.level) for block in blocks}
    catalog_path = output_directory / video_catalog.FILE_NAME
    videos = video_catalog.read_videos(rate, games, run_count, catalog_path) if rate else {}
    design = {
        "games": [[name, _compute_games_digest([game])] for name, game in games.items()],
        "questions": compute_question_digest(blocks),
        "videos": _get_video_setting(output_directory, rate),
        "runs": run_count,
        **_get_size_setting(output_directory, games.values()),
        **build_observe_setting(observe),
    }
    protocol = GameExperiment(blocks, games, run_count, timing, texts, videos, watch_seconds, observe)
    return protocol, design, videos


def _select_observation_mode(observe: ObservationModeName | None, is_task: bool) -> ObservationModeName:
    """Return the mode to store. A task always shows only the board, so it stores the default."""
    allowed = ("states",) if is_task else ("rules", "states")
    if observe and observe not in allowed:
        subject = "a task" if is_task else "a game"
        raise InputError(f"observe must be {' or '.join(allowed)} for {subject}, not '{observe}'")
    return observe if observe and not is_task else "rules"


def _read_stored_settings(output_directory: Path) -> dict[str, object]:
    """Return the settings in study.json, or {} if it is unreadable. `claim_directory` reports the error."""
    try:
        return dict(json.loads((output_directory / "study.json").read_bytes())["settings"])
    except OSError, ValueError, KeyError, TypeError:
        return {}


def _get_video_setting(output_directory: Path, groups: Collection[str]) -> object:
    """Return the `videos` setting, which only marks a ratings study: the video catalog fixes the videos.

    An existing ratings study therefore keeps its stored value, which may be a digest of its source records.
    """
    stored = _read_stored_settings(output_directory).get("videos", compute_digest([]))
    return stored if groups and stored != compute_digest([]) else compute_digest(sorted(groups))


def _get_size_setting(output_directory: Path, games: Iterable[Game]) -> dict[str, object]:
    """Return the level sizes, which a game's digest omits, unless an existing study stored none."""
    stored = _read_stored_settings(output_directory)
    sizes = [[game.level.width, game.level.height] for game in games]
    return {"level_sizes": sizes} if sizes and (not stored or "level_sizes" in stored) else {}


def _create_announcer(link: str, directory: Path) -> Callable[[], None]:
    return lambda: print(f"Open {link}\nPlay is saved in {directory}. Ctrl-C stops the server.", flush=True)


def _read_study_texts(instructions: PathLike | None, code: str, link: str) -> StudyTexts:
    if link and not re.match(r"https?://\S+$", link):
        raise InputError(f"the completion URL must start with https:// or http://, not '{link}'")
    return StudyTexts(parse_instructions(read_text(instructions)) if instructions else (), code, link)


def _create_timing(max_steps: int | None, pace: float | None) -> Timing:
    if pace is not None and not 0 <= pace <= MAX_PACE:
        raise InputError(f"pace must be from 0 to {MAX_PACE} ticks per second, not {pace}")
    if max_steps is not None and max_steps < 1:
        raise InputError(f"max_steps must be positive, not {max_steps}")
    return Timing(max_steps, pace)


def _is_task(game: GameSource) -> bool:
    return isinstance(game, str | os.PathLike) and os.fspath(game) in TASKS and not os.path.isfile(game)


def _reject_options(subject: str, **options: object) -> None:
    if set_options := [name for name, value in options.items() if value]:
        raise InputError(f"{subject} takes no --{set_options[0]}")


def _compute_games_digest(games: Iterable[Game]) -> str:
    return compute_digest([[to_vgdl(game.theory), game.level.name, game.level.placements] for game in games])
