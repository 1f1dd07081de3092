"""Call a function in a child process that is killed at a deadline.

Only a process can be stopped at an arbitrary moment: clingo cannot be interrupted while it grounds, and an
abandoned thread would keep its memory and its core. The child reports progress by calling methods of an
object in the parent, so whatever it has reported outlives it.
"""

import os
import signal
import subprocess
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any, NoReturn

from tbrl.errors import EnvironmentFailure, find_environment_failure
from tbrl.process import raise_gc_thresholds

_POLL_SECONDS = 0.2
_BOOTSTRAP = f"import sys; sys.path[:] = sys.argv[3:]; from {__name__} import serve_call; serve_call()"


class DeadlineExceededError(Exception):
    """The child process was killed before the function returned."""


def call_with_deadline[Receiver, Value](
    function: Callable[[Receiver], Value], receiver: Receiver, deadline: float
) -> Value:
    """Return `function(proxy)`, computed in a child process before `time.monotonic()` reaches `deadline`.

    A method call on the proxy runs on `receiver` in the calling thread, while the child waits, and returns
    None. `function` and all arguments must be picklable. The child's warnings and exception are raised here.
    """
    connection, child_connection = Pipe()
    with connection:
        with child_connection:
            # Other inheritable descriptors stay open, since an input path may be /dev/fd/N.
            os.set_inheritable(child_connection.fileno(), True)
            arguments = map(str, (child_connection.fileno(), os.getpid(), *sys.path))
            child = subprocess.Popen(
                [sys.executable, "-c", _BOOTSTRAP, *arguments], close_fds=False, start_new_session=True
            )
        try:
            _send_message(connection, function)
            while True:
                match _receive_message(connection, child, deadline):
                    case "return", value:
                        return value  # type: ignore[no-any-return]
                    case "raise", error:
                        raise error
                    case "warn", warning, file, line:
                        warnings.warn_explicit(warning, type(warning), file, line)
                    case "call", name, method_arguments:
                        getattr(receiver, name)(*method_arguments)
                        _send_message(connection, None)
        finally:
            child.kill()
            child.wait()


def _send_message(connection: Connection, message: object) -> None:
    with suppress(ConnectionError):  # The next `_receive_message` reports that the child has died.
        connection.send(message)


def _receive_message(connection: Connection, child: subprocess.Popen[bytes], deadline: float) -> Any:
    while (remaining_seconds := deadline - time.monotonic()) > 0:
        if connection.poll(min(remaining_seconds, _POLL_SECONDS)):
            try:
                return connection.recv()
            except EOFError, OSError:
                status = child.wait()
                cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
                raise EnvironmentFailure(f"the agent's process ended unexpectedly: {cause}") from None
    raise DeadlineExceededError


class _ReceiverProxy:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def __getattr__(self, name: str) -> Callable[..., None]:
        def call_method(*arguments: object) -> None:
            self._connection.send(("call", name, arguments))
            self._connection.recv()

        return call_method


def serve_call() -> NoReturn:
    """Run the child's call. `sys.argv` has the connection's descriptor and the parent's process id."""
    connection, parent_id = Connection(int(sys.argv[1])), int(sys.argv[2])

    def forward_warning(warning: Warning | str, _: type[Warning], file: str, line: int, *__: object) -> None:
        connection.send(("warn", warning, file, line))

    raise_gc_thresholds()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, args=[parent_id], daemon=True).start()
    warnings.showwarning = forward_warning  # type: ignore[assignment]
    with suppress(ConnectionError, EOFError):
        try:
            connection.send(("return", connection.recv()(_ReceiverProxy(connection))))
        except Exception as error:
            error.add_note(f"In the child process:\n{''.join(traceback.format_tb(error.__traceback__))}")
            connection.send(("raise", find_environment_failure(error) or error))
    os._exit(0)


def _exit_with_parent(parent_id: int) -> NoReturn:
    """Exit once the process `parent_id` has ended, since a killed parent cannot kill its child."""
    while os.getppid() == parent_id:
        time.sleep(_POLL_SECONDS)
    os._exit(1)
