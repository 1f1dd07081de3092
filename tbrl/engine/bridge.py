"""The only interface to Prolog: load a module, and call its predicates from any thread.

>>> sum_list = Predicate("lists", "sum_list")
>>> sum_list([1, 2, 3])
6

A predicate is called with one more argument than it is given, and that last argument is its result.
Arguments are formatted by `tbrl.engine.terms`. A result that is a Prolog string is returned unchanged;
otherwise numbers stay numbers, atoms become `str`, dicts `dict`, and lists and compounds `list`.
"""

import atexit
import ctypes
import json
import locale
import os
import shutil
import sys
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from importlib.resources import files
from importlib.util import find_spec, module_from_spec
from itertools import count
from typing import Any

from tbrl.engine.terms import PrologValue, format_term
from tbrl.errors import InputError
from tbrl.process import defer_interrupts, is_interruptible, run_interruptibly

__all__ = ["Handle", "Predicate", "PrologError", "PrologMissingError", "count_live_handles", "load_module"]

_PROLOG_DIRECTORY = files("tbrl") / "prolog"
_INSTALL_ADVICE = "install it with `sudo apt-get install swi-prolog-nox` or `brew install swi-prolog`"
_START_UP_OPTIONS = ("-q", "--nosignals", "-f", "none", "-F", "none", "--no-packs")
"""No init file of the user or the site is loaded, and no pack is attached."""
_CVT_STRING = 0x2
_RELEASE_BATCH_SIZE = 64
_LOCK = threading.RLock()
_pending_releases: deque[int] = deque()
_call_ids = count(1)
_decode_json = json.JSONDecoder(strict=False).raw_decode


class PrologMissingError(InputError):
    """SWI-Prolog is not installed, or is too old."""


class PrologError(RuntimeError):
    """A Prolog file did not load cleanly, or a goal failed or raised an exception."""


class PrologMemoryError(PrologError, MemoryError):
    """A goal exceeded Prolog's stack limit or the available memory."""


class Handle:
    """Owns a handle to a Prolog object, which is released after this object is garbage-collected."""

    __slots__ = ("handle",)

    def __init__(self, handle: int) -> None:
        self.handle = handle

    def __del__(self, pending_releases: deque[int] = _pending_releases) -> None:
        # The garbage collector may run this during a call, so the release is deferred to the next call.
        if hasattr(self, "handle"):
            pending_releases.append(self.handle)

    def __reduce__(self) -> Any:
        raise TypeError(
            f"a {type(self).__name__} refers to this process's Prolog engine, so it cannot be pickled"
        )

    def __copy__(self) -> Any:
        return self

    def __deepcopy__(self, memo: object) -> Any:
        return self


class Predicate:
    """A predicate of `module`. The first call loads `file`, an absolute path or one under prolog/.

    Calls run in a worker thread so that Ctrl-C can interrupt them. `brief=True` declares that they are short,
    and avoids the cost of the thread switch.
    """

    def __init__(
        self, module: str, name: str, file: str | os.PathLike[str] | None = None, *, brief: bool = False
    ) -> None:
        self._qualified_name = f"{format_term(module)}:{format_term(name)}"
        self._file = file
        self._is_brief = brief

    def __call__(self, *arguments: PrologValue) -> Any:
        if self._file is not None:
            load_module(self._file)
            self._file = None
        goal = (
            f"{self._qualified_name}({','.join(map(format_term, arguments))})"
            if arguments
            else self._qualified_name
        )
        if self._is_brief or not is_interruptible():
            return _run_goal(goal)
        with _LOCK:
            prolog, call_id = _get_prolog(), next(_call_ids)
        try:
            return run_interruptibly(lambda: _run_goal(f"call_stoppable({call_id},{goal})"))
        except BaseException:
            prolog.run_goal(f"stop_call({call_id})")
            raise


def load_module(file: str | os.PathLike[str]) -> None:
    """Load a Prolog module once, with optimised arithmetic. Any error or warning raises PrologError."""
    with _LOCK:
        _get_prolog().load_file(os.path.join(str(_PROLOG_DIRECTORY), file))


def count_live_handles() -> int:
    """Release all garbage-collected handles, and return how many entries Prolog keeps: see handles/1."""
    return int(_run_goal("engine:handles", batch_size=1))


def _run_goal(goal: str, batch_size: int = _RELEASE_BATCH_SIZE) -> Any:
    """Return the result of `goal`, after releasing the pending handles if there are `batch_size` or more."""
    with _LOCK:
        prolog = _get_prolog()
        if len(_pending_releases) >= batch_size:
            handles = [_pending_releases.popleft() for _ in range(len(_pending_releases))]
            prolog.run_goal(f"calls:release_handles({handles})")
        return prolog.run_goal(goal)


class _PrologRuntime:
    """The process's Prolog, called through its C interface. Callers hold `_LOCK`, except to stop a goal."""

    def __init__(self) -> None:
        core = _start_prolog()
        pointer, size_t, integer, string = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_char_p

        def bind_function(name: str, result_type: Any, *argument_types: Any) -> Any:
            return ctypes.CFUNCTYPE(result_type, *argument_types)((name, core._lib))

        self._get_thread_id = bind_function("PL_thread_self", integer)
        self._attach_engine = bind_function("PL_thread_attach_engine", integer, pointer)
        self._destroy_engine = bind_function("PL_thread_destroy_engine", integer)
        self._open_frame = bind_function("PL_open_foreign_frame", size_t)
        self._discard_frame = bind_function("PL_discard_foreign_frame", None, size_t)
        self._create_term_refs = bind_function("PL_new_term_refs", size_t, integer)
        self._put_text = bind_function("PL_put_chars", integer, size_t, integer, size_t, string)
        self._get_text = bind_function("PL_get_chars", integer, size_t, pointer, integer)
        self._mark_string_buffers = bind_function("PL_mark_string_buffers", None, pointer)
        self._release_string_buffers = bind_function("PL_release_string_buffers_from_mark", None, size_t)
        self._call_predicate = bind_function("PL_call_predicate", integer, pointer, integer, pointer, size_t)
        find_predicate = bind_function("PL_predicate", pointer, string, integer, string)

        self._input_flags, self._output_flags = core.PL_STRING | core.REP_UTF8, _CVT_STRING | core.REP_UTF8
        self._query_flags = core.PL_Q_NODEBUG | core.PL_Q_CATCH_EXCEPTION
        self._thread_local = threading.local()
        self._load_errors: dict[str, str] = {}
        self._serve_predicate = find_predicate(b"serve_request", 2, b"bridge")
        self._call_with_string(
            find_predicate(b"use_module", 1, b"system"), str(_PROLOG_DIRECTORY / "bridge.pl")
        )
        self.load_file(str(_PROLOG_DIRECTORY / "calls.pl"))

    def load_file(self, path: str) -> None:
        if path not in self._load_errors:
            self._load_errors[path] = "".join(self.run_goal(f"consult_strictly({format_term(path)})")).strip()
        if self._load_errors[path]:
            raise PrologError(self._load_errors[path])

    def run_goal(self, goal: str) -> Any:
        reply = self._call_with_string(self._serve_predicate, goal) or "eProlog returned no reply"
        match reply[0]:
            case "j":
                return _decode_json(reply, 1)[0]
            case "s":
                return reply[1:]
            case "m":
                raise PrologMemoryError(f"{reply[1:].strip()} (in {goal[:200]})")
        raise PrologError(f"{reply[1:].strip()} (in {goal[:200]})")

    def _call_with_string(self, predicate: int, request: str) -> str | None:
        """Call `predicate` on `request`, and return the string in its second argument, or None on failure."""
        if self._get_thread_id() < 0:
            self._attach_engine(None)
            self._thread_local.engine = _ThreadExitHook(self._destroy_engine)
        reply, mark = ctypes.c_char_p(), ctypes.c_size_t()
        self._mark_string_buffers(ctypes.byref(mark))
        data, frame = request.encode(), self._open_frame()
        try:
            terms = self._create_term_refs(2)
            self._put_text(terms, self._input_flags, len(data), data)
            if not self._call_predicate(None, self._query_flags, predicate, terms):
                return None
            has_reply = self._get_text(terms + 1, ctypes.byref(reply), self._output_flags)
            return (reply.value or b"").decode() if has_reply else None
        finally:
            self._discard_frame(frame)
            self._release_string_buffers(mark)  # Without this, Prolog aborts after a million replies.


class _ThreadExitHook:
    """When stored as a thread-local value, calls `callback` in that thread as it exits."""

    def __init__(self, callback: Callable[[], object]) -> None:
        self._callback, self._thread_id = callback, threading.get_ident()

    def __del__(self, get_thread_id: Callable[[], int] = threading.get_ident) -> None:
        if get_thread_id() == self._thread_id:
            self._callback()


@cache
def _get_prolog() -> _PrologRuntime:
    return _PrologRuntime()


def _build_start_up_environment() -> dict[str, str]:
    """Return the environment overrides that select a `swipl` in Python's directory and a UTF-8 locale.

    In the C locale, Prolog cannot read non-ASCII file names.
    """
    overrides = {}
    python_directory = os.path.dirname(sys.executable)
    if shutil.which("swipl", path=python_directory):
        overrides["PATH"] = python_directory + os.pathsep + os.environ.get("PATH", os.defpath)
    if locale.setlocale(locale.LC_CTYPE) in ("C", "POSIX"):
        with suppress(locale.Error):
            overrides["LC_ALL"] = locale.setlocale(locale.LC_CTYPE, "C.UTF-8")
    return overrides


def _import_pyswip_core() -> Any:
    """Import pyswip.core without its package, whose import starts Prolog with the user's init file."""
    if core := sys.modules.get("pyswip.core"):
        return core
    package = find_spec("pyswip")
    spec = package and PathFinder.find_spec("pyswip.core", package.submodule_search_locations)
    if not spec or not spec.loader:
        raise ModuleNotFoundError("No module named 'pyswip'", name="pyswip")
    spec.loader.exec_module(core := module_from_spec(spec))
    sys.modules["pyswip.core"] = core
    return core


def _start_prolog() -> Any:
    """Initialise Prolog, unless the process already has, and return pyswip.core."""
    overrides = _build_start_up_environment()
    saved_values = {name: os.environ[name] for name in overrides if name in os.environ}
    os.environ.update(overrides)
    try:
        with defer_interrupts():
            core = _import_pyswip_core()
            home_options = [f"--home={core.SWI_HOME_DIR}"] if core.SWI_HOME_DIR else []
            arguments = ["./", *home_options, *_START_UP_OPTIONS]
            if not core.PL_initialise(len(arguments), arguments):
                raise PrologError("PL_initialise failed")
    except Exception as error:  # pyswip's own error cannot be imported without Prolog
        raise PrologMissingError(f"SWI-Prolog was not found: {_INSTALL_ADVICE}") from error
    finally:
        for name in overrides:
            del os.environ[name]
        os.environ.update(saved_values)
    if core.PL_VERSION < 90000:
        raise PrologMissingError(f"SWI-Prolog 9 or later is required: {_INSTALL_ADVICE}")
    # The process is exiting anyway, and the clean-up can crash if another thread is still in a call.
    atexit.unregister(core.cleanupProlog)
    return core
