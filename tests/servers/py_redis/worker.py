"""Takes jobs from a list in Redis, and does them one at a time."""

import signal
import socket
import sys
from types import FrameType

FIXED = sys.argv[-1] == "fixed"

stopping = False


class Queue:
    def __init__(self) -> None:
        self.redis = socket.create_connection(("127.0.0.1", 16379))
        self.replies = self.redis.makefile("r")

    def pop(self) -> str | None:
        """Takes the next job, unless none comes within a second."""
        self.redis.sendall(b"BLPOP jobs 1\r\n")
        head = self.replies.readline().strip()
        if head == "*-1":
            return None
        if head != "*2":
            raise ConnectionError(f"Redis answered {head!r}")
        # The list's name and then the job, each after its length.
        *_, job = (self.replies.readline().strip() for _ in range(4))
        return job


def stop(_number: int, _frame: FrameType | None) -> None:
    global stopping
    if FIXED:
        # Redis may have popped a job already, so the wait has to run its course.
        stopping = True
    else:
        sys.exit(0)


def main() -> None:
    signal.signal(signal.SIGTERM, stop)
    queue = Queue()
    print("waiting for jobs", flush=True)
    while not stopping:
        if job := queue.pop():
            with open("store", "a") as store:
                store.write(f"{job}\n")


main()
