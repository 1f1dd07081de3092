"""Process-wide settings: garbage collection, and Ctrl-C handling during native calls."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from typing import Any, NoReturn

_pending_futures: set[Future[Any]] = set()


def raise_gc_thresholds() -> None:
    """Make garbage collection rare, because a full one traverses the ground programs and search trees.

    Call this only in processes that tbrl owns.
    """
    gc.set_threshold(100_000, 20)


def install_interrupt_retry() -> None:
    """Resend SIGINT when a KeyboardInterrupt is raised in a finaliser, where Python discards it.

    A few percent of interrupts arrive in a finaliser. Call this only in the CLI process.
    """
    previous_hook = sys.unraisablehook

    def resend_interrupt(unraisable: sys.UnraisableHookArgs) -> None:
        if unraisable.exc_type is KeyboardInterrupt:
            timer = threading.Timer(0.02, os.kill, (os.getpid(), signal.SIGINT))
            timer.daemon = True
            timer.start()
        else:
            previous_hook(unraisable)

    sys.unraisablehook = resend_interrupt


def is_interruptible() -> bool:
    """Return whether Ctrl-C can raise an exception in this thread."""
    return threading.current_thread() is threading.main_thread() and callable(signal.getsignal(signal.SIGINT))


@contextmanager
def defer_interrupts() -> Iterator[None]:
    """Defer SIGINT until the end of a short block. An exception in a clingo callback aborts the process."""
    if not is_interruptible():
        yield
        return
    received_signals: list[int] = []
    previous_handler = signal.signal(
        signal.SIGINT, lambda signal_number, _: received_signals.append(signal_number)
    )
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous_handler)
        if received_signals:
            signal.raise_signal(signal.SIGINT)


@cache
def _get_executor(process_id: int) -> ThreadPoolExecutor:
    """Return the executor of `process_id`. It has one thread, because Prolog's caches are per thread.

    The result is cached by `process_id` because a forked child needs its own executor.
    """
    return ThreadPoolExecutor(1, "tbrl")


def run_interruptibly[T](function: Callable[[], T]) -> T:
    """Return `function()`, called in a worker thread so that Ctrl-C can interrupt the wait.

    An interrupted call keeps running, and Python joins its thread at exit.
    """
    if not is_interruptible():
        return function()
    try:
        _pending_futures.add(future := _get_executor(os.getpid()).submit(function))
        future.add_done_callback(_pending_futures.discard)
        while not wait([future], 0.1).done:  # Poll: a signal sent to another thread does not end a wait.
            pass
    except BaseException:
        _get_executor.cache_clear()
        raise
    return future.result()


def exit_process(status: int) -> NoReturn:
    """Exit with `status`. If a worker thread is still running, skip the clean-up, which would crash it."""
    if _pending_futures:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)
    sys.exit(status)
