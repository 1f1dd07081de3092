"""`tbrl.show`: replay one or two records, and save the result as HTML or as a GIF."""

import html
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from numbers import Integral
from pathlib import Path

from tbrl.errors import InputError
from tbrl.interfaces.replay.page import render_page
from tbrl.interfaces.replay.panel import ReplayPanel, choose_titles
from tbrl.language.files import PathLike
from tbrl.prior import Preset, Prior
from tbrl.records import read_record
from tbrl.studies.output_directory import write_atomically
lazy from tbrl.interfaces.replay.gif import render_gif

MAX_STEPS = frozendict({".html": 100_000, ".gif": 3_000})
SIGNATURE = "made by tbrl show"
"""Written within the first `_HEADER_BYTES` of each replay. Only a file that has it is overwritten."""
_HEADER_BYTES = 2_000


class Replay:
    """One or two panels side by side. Jupyter displays it as its HTML page."""

    def __init__(self, panels: Sequence[ReplayPanel]) -> None:
        self.panels = panels

    @cached_property
    def html(self) -> str:
        self._check_step_limit(".html")
        return render_page(self.panels, SIGNATURE)

    def save(self, out: PathLike, *, rules: bool = False) -> None:
        """Write the .html or .gif file `out`. With `rules`, a GIF lists the discovered statements."""
        path = Path(out)
        if (suffix := path.suffix.lower()) not in MAX_STEPS:
            raise InputError("a replay must be a .html or .gif file", str(path))
        _check_overwritable(path)
        self._check_step_limit(suffix)
        write_atomically(path, self.html if suffix == ".html" else render_gif(self.panels, rules, SIGNATURE))

    def _check_step_limit(self, suffix: str) -> None:
        for panel, option in zip(self.panels, ("--run", "--beside-run"), strict=False):
            if (step_count := sum(len(run.steps) for run in panel.runs)) > (limit := MAX_STEPS[suffix]):
                reason = f"{step_count:,} steps is over the limit of {limit:,} for a {suffix}"
                raise InputError(f"{reason}: choose runs with {option}", panel.path)

    def _repr_html_(self) -> str:
        return (
            f'<iframe srcdoc="{html.escape(self.html)}" sandbox="allow-scripts" title="A replay" '
            'style="width: 100%; height: 860px; border: 0"></iframe>'
        )


def show(
    record: PathLike,
    beside: PathLike | None = None,
    *,
    out: PathLike | None = None,
    run: int | Iterable[int] = (),
    beside_run: int | Iterable[int] | None = None,
    rules: bool = False,
    beliefs: bool = True,
    seed: int = 0,
    prior: Preset = "semantic",
    bias: PathLike | Iterable[PathLike] = (),
    weight: Mapping[str, float] | None = None,
) -> Replay:
    """Replay a record, or two side by side. The arguments are the options of `tbrl show`.

    `run` and `beside_run` select the runs of the left and right sides, and `()` selects all.
    `beside_run` defaults to `run`. If it is given, `beside` defaults to `record`.
    """
    run_numbers = _list_run_numbers(run)
    sides = [(record, run_numbers)]
    if beside_run is not None:
        sides.append((record if beside is None else beside, _list_run_numbers(beside_run)))
    elif beside is not None:
        sides.append((beside, run_numbers))
    titles = choose_titles([path for path, _ in sides])
    loaded_prior = Prior.load(prior, bias, weight) if beliefs else None
    replay = Replay(
        [
            ReplayPanel(read_record(path), title, numbers, os.fspath(path), loaded_prior, seed)
            for (path, numbers), title in zip(sides, titles, strict=True)
        ]
    )
    if out is not None:
        replay.save(out, rules=rules)
    return replay


def _list_run_numbers(selection: int | Iterable[int]) -> list[int]:
    numbers = list(selection) if isinstance(selection, Iterable) else [selection]
    if not all(isinstance(number, Integral) for number in numbers):
        raise InputError(f"expected a run number or a list of run numbers, not {selection!r}")
    return list(map(int, numbers))


def _check_overwritable(path: Path) -> None:
    try:
        with path.open("rb") as file:
            header = file.read(_HEADER_BYTES)
    except FileNotFoundError:
        return
    except OSError as error:
        raise InputError(f"cannot write the file: {error.strerror}", str(path)) from None
    if header and SIGNATURE.encode() not in header:
        raise InputError("the file exists and is not a replay: choose another name for --out", str(path))
