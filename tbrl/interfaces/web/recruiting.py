"""Study links for Prolific and Mechanical Turk, and the URL parameters that those platforms add."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import parse_qsl, quote

DEFAULT_ID_PARAMETERS = ("participant", "PROLIFIC_PID", "workerId", "participantId")
_EXAMPLE_ID = "ID"
"""Documentation writes this for an id, so any other id in the same URL takes precedence."""
_PLACEHOLDER = re.compile(r"\$?\{.*\}|\[?%.*%\]?")
"""A template variable that the platform did not substitute, such as `{{%PROLIFIC_PID%}}` or `${id}`."""
_MTURK_PREVIEW_ID = "ASSIGNMENT_ID_NOT_AVAILABLE"
_MTURK_ORIGIN = re.compile(r"https://[a-z]+\.mturk\.com|https?://(localhost|127\.0\.0\.1)(:[0-9]{1,5})?")
"""The production site, the sandbox, or a mock on the participant's own machine."""


@dataclass(frozen=True)
class Visit:
    """The participant data in the URL of the page."""

    participant_id: str
    """Empty if the URL has none."""
    parameters: dict[str, str]
    has_placeholder_id: bool

    @property
    def is_preview(self) -> bool:
        """Whether an MTurk worker is looking at the HIT without having accepted it."""
        return self.parameters.get("assignmentId") == _MTURK_PREVIEW_ID

    @property
    def submit_origin(self) -> str:
        """MTurk's `turkSubmitTo`. Empty if it is absent or names any other site."""
        origin = self.parameters.get("turkSubmitTo", "").removesuffix("/")
        return origin if _MTURK_ORIGIN.fullmatch(origin) else ""

    @property
    def assignment_id(self) -> str:
        """The id of an accepted MTurk assignment, or else empty."""
        return self.parameters.get("assignmentId", "") if self.submit_origin and not self.is_preview else ""


def parse_visit(query: str, id_parameters: Sequence[str]) -> Visit:
    """Parse a URL's `query`. A repeated parameter takes its first value that is not a placeholder."""
    parameters: dict[str, str] = {}
    # Some platforms append "?name=value" to a link that already has a query.
    for name, value in parse_qsl(re.sub(r"\?(?=\w+=)", "&", query)):
        if name not in parameters or _PLACEHOLDER.fullmatch(parameters[name]):
            parameters[name] = value.strip()
    values = [parameters[name] for name in id_parameters if parameters.get(name)]
    ids = [value for value in values if not _PLACEHOLDER.fullmatch(value)]
    has_placeholder = len(ids) < len(values)
    fallback = _EXAMPLE_ID if ids and not has_placeholder else ""
    return Visit(
        next((value for value in ids if value != _EXAMPLE_ID), fallback), parameters, has_placeholder
    )


def format_links(base_url: str, id_parameters: Sequence[str]) -> str:
    """Return one line for each platform that can supply one of `id_parameters`."""
    default_name = quote(id_parameters[0], safe="")
    prolific_name = "PROLIFIC_PID" if "PROLIFIC_PID" in id_parameters else default_name
    prolific_query = "{{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
    lines = [f"Prolific study URL: {base_url}?{prolific_name}={prolific_query}"]
    if "workerId" in id_parameters:
        lines.append(f"MTurk ExternalURL:  {base_url}")
    lines.append(f"Any other link:     {base_url}?{default_name}= followed by the participant's id")
    return "\n".join(lines)
