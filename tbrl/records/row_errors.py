"""Collect the errors in a table's rows, to report all of them at once."""

from collections.abc import Sequence
from itertools import groupby

from tbrl.errors import InputError, find_environment_failure, sanitize_text

MAX_PRINTED_REASONS = 1000
MAX_PRINTED_RANGES = 200


class TableErrors(InputError):
    """Several errors. It has the reason and the location of the first, and `errors` has all of them."""

    errors: Sequence[InputError] = ()

    def __str__(self) -> str:
        groups: dict[tuple[str | None, str], list[InputError]] = {}
        for error in self.errors:
            groups.setdefault((error.file, error.reason), []).append(error)
        lines = [_format_group(group) for group in list(groups.values())[:MAX_PRINTED_REASONS]]
        omitted = f", of which the first {len(lines)} distinct ones are above" * (len(groups) > len(lines))
        return "\n".join([*lines, f"{len(self.errors)} errors{omitted}: nothing was imported"])


class ErrorCollector:
    """As a context manager, it adds the InputError that ends the block, and suppresses it."""

    def __init__(self) -> None:
        self.errors: list[InputError] = []

    def add_error(self, error: InputError) -> None:
        if error.__context__ and find_environment_failure(error):
            raise error
        # A copy has no traceback, which would keep each row's frames in memory.
        self.errors.append(InputError(sanitize_text(error.reason), error.file, error.line))

    def __enter__(self) -> None:
        pass

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> bool:
        if isinstance(error, InputError):
            self.add_error(error)
        return isinstance(error, InputError)

    def raise_errors(self) -> None:
        """Raise the errors so far, if there are any, in order of file and line."""
        if not self.errors:
            return
        first, *others = errors = sorted(self.errors, key=lambda error: (error.file or "", error.line or 0))
        if not others:
            raise first
        combined = TableErrors(*first.args)
        combined.errors = errors
        raise combined


def format_lines(line_numbers: Sequence[int]) -> str:
    """Return increasing `line_numbers` as text, such as `lines 3, 7-9`."""
    runs = [[line for _, line in run] for _, run in groupby(enumerate(line_numbers), lambda x: x[1] - x[0])]
    ranges = [str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs[:MAX_PRINTED_RANGES]]
    omitted_count = sum(map(len, runs[MAX_PRINTED_RANGES:]))
    suffix = f" and {omitted_count} more" if omitted_count else ""
    return f"{'line' if len(line_numbers) == 1 else 'lines'} {', '.join(ranges)}{suffix}"


def _format_group(errors: Sequence[InputError]) -> str:
    other_lines = [error.line for error in errors[1:] if error.line]
    return errors[0].headline + (f" [also {format_lines(other_lines)}]" if other_lines else "")
