#!/usr/bin/env python3
"""Runs one curfew scenario on runtime.py and prints its trace."""

import os
import random
import signal
import sys
import threading
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import TypeAlias

from runtime import ROOT, Group, Refused, Runtime, Thread

CANNOT_EXPRESS = 77
EXPECTATIONS = {"always", "sometimes", "never", "rules", "dialects"}
#: The forms of the `curfew` dialect that runtime.py leaves out.
EXTENSIONS = {
    "option",
    "limit-stage",
    "request-exit",
    "process-exit",
    "await-shutdown",
    "shutting-down",
    "starve",
}
#: The seconds that a timed wait may take. A `sleep` outlasts them.
LIMIT = 0.05

#: For each open `lock` of a block, its monitor, or `None` if it timed out.
Held: TypeAlias = "list[threading.RLock | None]"


class Gates:
    """Where a thread tells the harness where it is, and waits for its turn."""

    def __init__(self, folder: str) -> None:
        self._at = os.open(f"{folder}/at", os.O_WRONLY)
        self._go = os.open(f"{folder}/go", os.O_RDONLY)
        self._turns: dict[str, threading.Semaphore] = {}
        # The reader inherits this mask, and so never gets a signal that is meant for the runtime.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        threading.Thread(target=self._read, daemon=True).start()
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def wait(self, place: str) -> None:
        """Returns when the harness has sent the same line back."""
        turn = self._turns.setdefault(place, threading.Semaphore(0))
        os.write(self._at, f"{place}\n".encode())
        turn.acquire()

    def _read(self) -> None:
        with open(self._go, encoding="utf-8") as answers:
            for answer in answers:
                self._turns[answer.rstrip("\n")].release()
        os._exit(2)  # The harness has died.


runtime = Runtime()
blocks: dict[str, list[list[str]]] = {}
threads: dict[str, Thread] = {}
groups = {"default": ROOT}
flags: defaultdict[str, threading.Event] = defaultdict(threading.Event)
monitors: dict[str, threading.RLock] = {}
gates = Gates(folder) if (folder := os.environ.get("CURFEW_GATES")) else None
seed = os.environ.get("CURFEW_SEED")
dice = random.Random(seed)
longest_pause = dice.choice([0, 0.002, 0.02]) if seed else 0


def load(lines: list[list[str]]) -> None:
    """Makes every object that the scenario names, before any thread could race to make it."""
    block: list[list[str]] = []
    for words in lines:
        if words[0] in EXTENSIONS or words[0] == "add" and "stage" in words[2:]:
            sys.exit(CANNOT_EXPRESS)
        match words:
            case ["group", name, *parent]:
                groups[name] = Group(groups[parent[1]] if parent else ROOT)
            case ["thread" | "routine", name, *_]:
                block = blocks[name] = []
            case ["set" | "await" | "get", name, *_]:
                flags[name].clear()
                block.append(words)
            case ["lock", name, *_]:
                monitors[name] = threading.RLock()
                block.append(words)
            case _:
                block.append(words)
    for name, *attributes in (words[1:] for words in lines if words[0] == "thread"):
        group = groups[attributes[-1]] if "in" in attributes else ROOT
        daemon = attributes[:1] in (["daemon"], ["virtual"])
        threads[name] = Thread(name, partial(run, name), daemon, group)


def gate(place: str) -> None:
    """Waits for the thread's turn, or for a random time if the harness does not steer."""
    if gates:
        gates.wait(place)
    elif dice.random() < 0.5:
        time.sleep(dice.uniform(0, longest_pause))


def report(actor: str, step: int, result: str) -> None:
    """Prints a trace line in one unbuffered write."""
    line = f"{actor} {step} {result}"
    gate(line)
    os.write(1, f"{line}\n".encode())


def run(block: str, actor: str | None = None) -> None:
    """Runs a block on the calling thread."""
    actor = actor or block
    held: Held = []
    tested = None
    try:
        for step, words in enumerate(blocks[block], 1):
            gate(f"{actor} {step}")
            if words == ["stop-if", tested]:
                break
            result = attempt(words, held)
            if words[0] != "stop-if":
                tested = result
            report(actor, step, result)
    finally:
        for monitor in filter(None, reversed(held)):
            monitor.release()
        gate(f"{actor} end")


def attempt(words: list[str], held: Held) -> str:
    """Does one operation, and returns its result."""
    try:
        answer = perform(words, held)
    except Refused as refusal:
        return str(refusal)
    return "ok" if answer is None else str(answer).lower()


def perform(words: list[str], held: Held) -> bool | None:
    """Does one operation, and returns its answer if it is a question."""
    match words:
        case ["add", name]:
            runtime.add(threads[name])
        case ["remove", name]:
            return runtime.remove(threads[name])
        case ["start", name]:
            threads[name].start()
        case ["spawn", name]:
            me = Thread.current()
            Thread(name, partial(run, name), me.daemon, me.group).start()
        case ["join", name]:
            threads[name].join()
        case ["join", name, "timed"]:
            threads[name].join(limit=LIMIT)
        case ["interrupt", name]:
            threads[name].interrupt()
        case ["alive", name]:
            return threads[name].alive
        case ["exit", status]:
            runtime.exit(int(status))
        case ["halt", status]:
            runtime.halt(int(status))
        case ["signal", name]:
            if not gates:  # Otherwise the harness sends it.
                os.kill(os.getpid(), signal.Signals[f"SIG{name}"])
        case ["throw"]:
            raise RuntimeError("thrown by the scenario")
        case ["mark"] | ["stop-if", _]:
            pass
        case ["sleep"]:
            time.sleep(0.1)
        case ["set", name]:
            flags[name].set()
        case ["await", name]:
            flags[name].wait()
        case ["await", name, "timed"]:
            if not flags[name].wait(LIMIT):
                raise Refused("timeout")
        case ["lock", name, *timed]:
            held.append(None)
            if not monitors[name].acquire(timeout=LIMIT if timed else -1):
                raise Refused("timeout")
            held[-1] = monitors[name]
        case ["unlock", _]:
            if monitor := held.pop():
                monitor.release()
        case ["get", name]:
            return flags[name].is_set()
        case ["slot", slot, routine, *late]:
            runtime.claim_slot(int(slot), partial(run, routine), bool(late))
        case ["delete-on-exit", path]:
            runtime.delete_on_exit(path)
        case ["create", path]:
            Path(path).touch()
        case ["exists", path]:
            return os.path.exists(path)
        case ["handler", name, routine]:
            owner = threads.get(name) or groups[name]
            owner.handler = lambda thread: run(routine, f"{routine}@{thread.name}")
        case ["finalizer", routine]:
            runtime.add_finalizer(partial(run, routine))
        case ["finalizers-on-exit", switch]:
            runtime.finalize_on_exit(switch == "on")
        case ["deny", what]:
            runtime.deny(what)
        case _:
            os.write(1, f"! unknown operation {' '.join(words)}\n".encode())
    return None


if __name__ == "__main__":
    with open(sys.argv[1], encoding="utf-8") as scenario:
        every_line = [line.partition("#")[0].split() for line in scenario]
    load([words for words in every_line if words and words[0] not in EXPECTATIONS])
    runtime.run(threads["main"])
