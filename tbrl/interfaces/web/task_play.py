"""An instance of a 2021 task, played by clicking objects."""

from tbrl.environment.task_game import Cell
from tbrl.interfaces.rendering.icons import build_task_icons
from tbrl.interfaces.web.game_play import Timing
from tbrl.interfaces.web.screens import CLICK, GIVE_UP, WALK, Scene, Screen, Script, build_notice
from tbrl.interfaces.web.session import ParticipantContext
from tbrl.tasks import Instance, Navigator, TaskGame, TaskState
from tbrl.tasks.agents import TaskMove
from tbrl.tasks.recording import build_end_entry, record_move

WALKING_PACE = 8


def play_instance(
    context: ParticipantContext, instance: Instance, progress: str, timing: Timing
) -> Script[None]:
    """Play `instance`. A click sets or replaces the route, and each `walk` event takes one step of it."""
    record, state = context.get_record(), TaskGame(instance).reset()
    icons = list(build_task_icons(instance).items())
    route: list[str] = []
    target: Cell | None = None
    unreachable: Cell | None = None
    ride: list[Cell] | None = None
    step_count, pace = 0, timing.pace or WALKING_PACE

    def build_scene() -> Scene:
        return Scene(
            instance.width,
            instance.height,
            icons,
            {kind: [[x, y] for x, y in positions] for kind, positions in state.sprites().items()},
            "avatar",
            state.score,
            state.resources(),
            (CLICK, WALK) if route else (CLICK,),
            pace if route else 0,
            target=target if route else None,
            route_length=len(route),
            unreachable=unreachable,
            ride=ride,
        )

    record.write_entry(instance)
    for _ in timing.iterate_steps():
        if state.outcome or (event := (yield Screen(progress, build_scene()))).action == GIVE_UP:
            break
        unreachable = ride = None
        if event.cell:
            if not _is_target(state, event.cell):
                unreachable = (
                    event.cell if any(item[2:] == event.cell for item in state.get_objects()) else None
                )
                continue
            target, route = event.cell, Navigator(state).route(event.cell)
        record_move(record, move := TaskMove.from_action(state, route.pop(0), event.cell), event.time)
        state, step_count, ride = move.after, step_count + 1, state.game.trace_ride(state, move.action)
    route.clear()
    unreachable = None
    record.write_entry(end := build_end_entry(state))
    context.add_row(
        "runs",
        game=instance.task,
        run=instance.number,
        outcome=end.outcome,
        steps=step_count,
        score=state.score,
        max_score=instance.max_points,
    )
    summary = f"You earned {state.score} of a possible {instance.max_points} points."
    yield Screen(progress, build_scene(), build_notice("The round is over", summary))


def _is_target(state: TaskState, cell: Cell) -> bool:
    return any(
        cells & state.game.grid.get_cell(*cell)
        for cells in Navigator(state).find_reachable_objects().values()
    )
