"""Keeps two forked workers, each of which serves one request and is then replaced."""

import os
import signal
import socket
import sys

FIXED = sys.argv[-1] == "fixed"


def serve_one(listener: socket.socket) -> None:
    """Stores before it answers, so TERM may simply kill it."""
    connection, _ = listener.accept()
    with connection, connection.makefile("r") as request:
        order = request.readline().split()[1].removeprefix("/")
        while request.readline().strip():
            pass
        with open("store", "a") as store:
            store.write(f"{order}\n")
        connection.sendall(f"HTTP/1.0 200 OK\r\n\r\nack {order}\n".encode())


def spawn(listener: socket.socket) -> int:
    if FIXED:
        # A TERM then stays pending until the worker is rid of the master's handler.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    pid = os.fork()
    if pid == 0:
        signal.set_wakeup_fd(-1)
        os.write(sys.stderr.fileno(), b"a worker is starting\n")
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if FIXED:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
    if pid == 0:
        serve_one(listener)
        os._exit(0)
    return pid


def signal_pipe() -> int:
    """Returns a pipe that gets the number of each TERM and CHLD."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer)
    for number in (signal.SIGTERM, signal.SIGCHLD):
        signal.signal(number, lambda _number, _frame: None)
    return reader


def main() -> None:
    signals = signal_pipe()
    listener = socket.create_server(("127.0.0.1", 18080))
    workers = [spawn(listener) for _ in range(2)]
    while signal.SIGTERM not in os.read(signals, 64):
        for index, pid in enumerate(workers):
            ended, _ = os.waitpid(pid, os.WNOHANG)
            if ended:
                workers[index] = spawn(listener)
    for pid in workers:
        os.kill(pid, signal.SIGTERM)
    for pid in workers:
        os.waitpid(pid, 0)


main()
