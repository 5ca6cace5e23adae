"""JVM-style shutdown for Python threads: the `curfew` dialect of docs/spec.md.

One condition variable guards all state, and each `with _state` block is one atomic step of the
spec. Comments name the rule that a line upholds.
"""

from __future__ import annotations

import contextlib
import enum
import os
import signal
import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn

Routine = Callable[[], None]
Handler = Callable[["Thread"], None]

_state = threading.Condition()
_local = threading.local()


class Refused(Exception):
    """An operation did nothing. The argument is its result in a trace, such as `in-progress`."""


class Phase(enum.Enum):
    """How far shutdown has come. It only moves forward."""

    RUNNING = enum.auto()
    HOOKS = enum.auto()
    FINALIZERS = enum.auto()


@dataclass(eq=False)
class Group:
    """A thread group, which matters only for its handler."""

    parent: Group | None = None
    handler: Handler | None = None


#: The ancestor of every group, so its handler is the default one.
ROOT = Group()


class Thread:
    """A thread that can be interrupted, and that exists before it starts."""

    def __init__(self, name: str, body: Routine, daemon: bool, group: Group = ROOT) -> None:
        self.name = name
        self.daemon = daemon
        self.group = group
        self.handler: Handler | None = None
        self.alive = False
        self.threw = False
        self._body = body
        self._started = False
        self._interrupted = False

    @staticmethod
    def current() -> Thread:
        """Returns the calling thread."""
        thread: Thread = _local.thread
        return thread

    def start(self) -> None:
        """Runs the body on a new thread."""
        with _state:
            if self._started:
                raise Refused("already-started")  # start-once
            # natural-end: counted before it runs, or its starter could seem to be the last thread.
            self._started = self.alive = True
            _live.add(self)
        threading.Thread(target=self._run).start()

    def interrupt(self) -> None:
        """Ends the thread's current or next wait in `join`."""
        with _state:
            self._interrupted = True
            _state.notify_all()

    def join(self, interruptible: bool = True, limit: float | None = None) -> None:
        """Waits until the thread is not alive, or for `limit` seconds."""
        me = Thread.current()
        with _state:
            if not _state.wait_for(
                lambda: not self.alive or (interruptible and me._interrupted), limit
            ):
                raise Refused("timeout")  # timed-wait
            if self.alive:
                me._interrupted = False
                raise Refused("interrupted")  # join-waits

    def _run(self) -> None:
        _local.thread = self
        try:
            self._body()
        except Exception:  # noqa: BLE001 (uncaught-ends-one-thread)
            self.threw = True
            with contextlib.suppress(Exception):
                self._find_handler()(self)
        with _state:
            self.alive = False
            _live.remove(self)
            _state.notify_all()

    def _find_handler(self) -> Handler:
        handler = self.handler
        group: Group | None = self.group
        while handler is None and group is not None:  # handler-order
            handler, group = group.handler, group.parent
        return handler or (lambda _: traceback.print_exc())


_live: set[Thread] = set()


class Runtime:
    """The hook registry and the shutdown sequence. A process has one."""

    def __init__(self) -> None:
        self._phase = Phase.RUNNING
        self._hooks: list[Thread] = []
        self._files: list[str] | None = []
        self._slots: dict[int, Routine] = {1: self._run_hooks, 2: self._delete_files}
        self._current_slot = 0
        self._slots_left = iter(range(10))
        self._finalizers: list[Routine] = []
        self._finalizers_on = False
        self._denied: set[str] = set()
        #: The threads whose exit carries the sequence on: its runner, then the finalizer threads.
        self._drivers: set[Thread] = set()

    def run(self, main: Thread) -> NoReturn:
        """Starts `main`, and ends the process when the last non-daemon thread has ended."""
        self._listen_for_signals()
        _local.thread = Thread("natural end", _stall, daemon=True)
        main.start()
        with _state:
            _state.wait_for(lambda: all(thread.daemon for thread in _live))  # natural-end
        self._shut_down(1 if main.threw else 0, natural=True)  # exit-status

    def add(self, hook: Thread) -> None:
        """Registers a hook."""
        self._check("hooks")
        with _state:
            self._require_running()
            if hook.alive:
                raise Refused("running")  # add-checks
            if hook in self._hooks:
                raise Refused("duplicate")
            self._hooks.append(hook)

    def remove(self, hook: Thread) -> bool:
        """Unregisters a hook, and says whether it was registered."""
        self._check("hooks")
        with _state:
            self._require_running()
            found = hook in self._hooks
            if found:
                self._hooks.remove(hook)
            return found

    def exit(self, status: int) -> NoReturn:
        """Runs the sequence and ends the process, or blocks if another thread is doing so."""
        self._check("exit")
        self._shut_down(status)

    def halt(self, status: int) -> NoReturn:
        """Ends the process at once."""
        self._check("exit")
        _end(status)

    def claim_slot(self, slot: int, routine: Routine, late: bool) -> None:
        """Puts a routine in a system slot."""
        with _state:
            if slot in self._slots:
                raise Refused("taken")
            if not (late and slot > self._current_slot):  # late-slot
                self._require_running()
            self._slots[slot] = routine

    def delete_on_exit(self, path: str) -> None:
        """Has slot 2 delete a file."""
        with _state:
            if self._files is None:
                raise Refused("in-progress")
            if path not in self._files:
                self._files.append(path)

    def add_finalizer(self, routine: Routine) -> None:
        """Registers a routine to run after the slots, if finalizers are switched on."""
        with _state:
            self._finalizers.append(routine)

    def finalize_on_exit(self, on: bool) -> None:
        """Switches finalizers on or off."""
        self._check("exit")
        with _state:
            self._finalizers_on = on

    def deny(self, what: str) -> None:
        """Refuses `exit` or `hooks` from now on."""
        self._denied.add(what)

    def _check(self, what: str) -> None:
        if what in self._denied:
            raise Refused("denied")  # policy

    def _require_running(self) -> None:
        if self._phase is not Phase.RUNNING:
            raise Refused("in-progress")  # closed-registry

    def _shut_down(self, status: int, natural: bool = False) -> NoReturn:
        me = Thread.current()
        forceful = status != 0 and not natural
        with _state:  # The entry step.
            if forceful:
                self._finalizers_on = False
            if self._phase is Phase.RUNNING:  # sequence-runs-once
                self._phase = Phase.HOOKS
                self._drivers = {me}
            finalizing = self._phase is Phase.FINALIZERS
            drives = me in self._drivers
        if finalizing and forceful:
            _end(status)
        if not drives:
            _stall()  # later-exit-stalls
        if finalizing or self._run_slots():
            self._run_finalizers()
        _end(status)

    def _run_slots(self) -> bool:
        """Runs the slots not yet run, and says whether finalizers are due."""
        for slot in self._slots_left:  # slot-order
            with _state:
                self._current_slot = slot
                routine = self._slots.get(slot)
            if routine is not None:
                with contextlib.suppress(Exception):
                    routine()
        with _state:
            if self._finalizers_on:
                self._phase = Phase.FINALIZERS
            return self._finalizers_on

    def _run_hooks(self) -> None:
        # No lock is held here: a hook may call add or remove, and must get its refusal.
        for hook in self._hooks:  # hooks-concurrent: start all before joining any.
            with contextlib.suppress(Refused):  # started-hook
                hook.start()
        for hook in self._hooks:  # hooks-joined
            while hook.alive:  # join-survives-interrupt
                with contextlib.suppress(Refused):
                    hook.join()

    def _delete_files(self) -> None:
        with _state:
            files, self._files = self._files or [], None
        for path in reversed(files):  # files-deleted
            with contextlib.suppress(FileNotFoundError):
                os.remove(path)

    def _run_finalizers(self) -> None:
        def take() -> Routine | None:
            with _state:
                return self._finalizers.pop() if self._finalizers else None

        def drain() -> None:
            while finalizer := take():  # finalizers-on-exit
                with contextlib.suppress(Exception):
                    finalizer()

        thread = Thread("finalizer", drain, daemon=True)
        with _state:
            self._drivers.add(thread)
        thread.start()
        thread.join(interruptible=False)

    def _listen_for_signals(self) -> None:
        wanted = {signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGQUIT}
        wanted = {number for number in wanted if signal.getsignal(number) != signal.SIG_IGN}
        signal.pthread_sigmask(signal.SIG_BLOCK, wanted)  # Later threads inherit the mask.

        def exit_for(number: int) -> None:
            # signal-exits: on a new thread, because this exit may stall.
            Thread("signal", lambda: self._shut_down(128 + number), daemon=True).start()

        def listen() -> None:
            while True:
                if (number := signal.sigwait(wanted)) != signal.SIGQUIT:
                    exit_for(number)

        Thread("signals", listen, daemon=True).start()


def _end(status: int) -> NoReturn:
    os._exit(status & 0xFF)  # halt-is-immediate: Python's own clean-up must not run.


def _stall() -> NoReturn:
    while True:
        threading.Event().wait()
