"""The one JSON endpoint: the page posts its unacknowledged events, and gets the current screen."""

import asyncio
import sys
from contextlib import suppress
from typing import Annotated

import msgspec
from msgspec import Meta, Struct, structs

from tbrl.errors import InputError
from tbrl.interfaces.web.recruiting import Visit, parse_visit
from tbrl.interfaces.web.screens import Dialog, Event, Screen, Submission, View
from tbrl.interfaces.web.session_registry import RequestError, SessionRegistry

MAX_QUERY_LENGTH = 4_000
MAX_BATCH_SIZE = 200


class TurnRequest(Struct, forbid_unknown_fields=True):
    query: Annotated[str, Meta(max_length=MAX_QUERY_LENGTH)]
    key: Annotated[str, Meta(min_length=32, max_length=128)]
    turn: int = -1
    event: Event | None = None
    """The event for `turn`. If None, the request only asks for the current screen."""
    following: Annotated[list[Event], Meta(max_length=MAX_BATCH_SIZE)] = []
    """The events for later turns. The page does not wait for replies, so latency cannot slow its clock."""
    has_keyboard: bool = True
    is_phone: bool = False


async def answer_request(registry: SessionRegistry, body: bytes) -> View:
    try:
        request = msgspec.json.decode(body, type=TurnRequest)
    except ValueError as error:
        raise RequestError(400, f"The request is malformed: {error}") from None
    visit = parse_visit(request.query.removeprefix("?"), registry.id_parameters)
    if dialog := _build_entry_dialog(registry, visit, request):
        return View(-1, Screen("", dialog=dialog))
    events = [request.event, *request.following] if request.event else []
    try:
        view = await asyncio.shield(registry.take_turns(visit, request.key, request.turn, events))
    except (InputError, OSError) as error:
        with suppress(OSError):  # The terminal may have been closed.
            print(error, file=sys.stderr)
        raise RequestError(
            503, "Your session cannot be saved just now. If this lasts, tell the researcher."
        ) from None
    return _add_submission(view, visit)


def _build_entry_dialog(registry: SessionRegistry, visit: Visit, request: TurnRequest) -> Dialog | None:
    """Return the dialog for a visitor who cannot start yet, and so claims no id, or else None."""
    if registry.needs_keyboard and not request.has_keyboard:
        advice = "This game is played with the arrow keys. Open the same link on a computer with a keyboard."
        override = "If this device has a keyboard, press an arrow key."
        return Dialog("A keyboard is needed", [[advice], [override]], asks_key_press=True)
    if not registry.id_parameters:
        return None
    if request.is_phone:
        advice = "This study does not fit on a phone. Open the same link on a computer or a tablet."
        return Dialog("A larger screen is needed", [[advice]])
    if visit.is_preview:
        welcome = registry.get_first_screen().dialog
        return Dialog("Preview", [["Accept the HIT to begin."], *(welcome.paragraphs if welcome else ())])
    if visit.participant_id:
        return None
    cause = "Your link has a placeholder instead of your id. " if visit.has_placeholder_id else ""
    return Dialog(
        "Welcome", [[f"{cause}Please enter your participant id."]], id_field=registry.id_parameters[0]
    )


def _add_submission(view: View, visit: Visit) -> View:
    """Add the form that posts the completion code, if `view` is the last of an MTurk assignment."""
    if not (visit.assignment_id and (dialog := view.screen.dialog) and dialog.code):
        return view
    fields = {"assignmentId": visit.assignment_id, "code": dialog.code}
    submission = Submission(f"{visit.submit_origin}/mturk/externalSubmit", fields)
    screen = structs.replace(view.screen, dialog=structs.replace(dialog, submission=submission, link=""))
    return structs.replace(view, screen=screen)
