"""Runs one command in a forked child.

SimGrid has one engine for each process, so the caller's process never starts it. A fork also gives the child
the caller's policy classes, wherever they were defined, and keeps a crash away from the interpreter.
"""

import io
import json
import os
import pickle
import select
import signal
import sys
import tempfile
import time
import traceback
import warnings
from dataclasses import dataclass
from typing import IO, NoReturn

from . import _core
from ._arguments import Arguments

_QUIET_SECONDS = 1.0  # Work that takes less time shows no progress.
_REDRAW_SECONDS = 0.2
_PIECE = 300  # A message with this many characters is still written to a pipe in one piece.


@dataclass(frozen=True)
class Reply:
    status: int
    out: str
    err: str


def _send(pipe: int, message: object) -> None:
    os.write(pipe, json.dumps(message).encode() + b"\n")


class _Forwarder(io.TextIOBase):
    """Sends what a policy prints to the caller, whose output may be a notebook's."""

    def __init__(self, pipe: int) -> None:
        self._pipe = pipe

    def write(self, text: str) -> int:
        for start in range(0, len(text), _PIECE):
            _send(self._pipe, text[start : start + _PIECE])
        return len(text)


class _Progress:
    """Keeps one line of progress up to date on stderr."""

    def __init__(self, command: str) -> None:
        self.runs = ""
        self._command = command
        self._began = time.monotonic()
        self._next = _QUIET_SECONDS
        self._width = 0

    def show(self) -> None:
        spent = time.monotonic() - self._began
        if spent < self._next or not (sys.stderr.isatty() or "ipykernel" in sys.modules):
            return
        self._next = spent + _REDRAW_SECONDS
        line = f"elsim {self._command}: {self.runs}{spent:.0f} s".ljust(self._width)
        self._width = len(line)
        print(f"\r{line}", end="", file=sys.stderr, flush=True)

    def erase(self) -> None:
        if self._width:
            print("\r" + " " * self._width + "\r", end="", file=sys.stderr, flush=True)


def _run_child(arguments: Arguments, pipe: int, reply: IO[bytes]) -> NoReturn:
    try:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        sys.stdout = sys.stderr = _Forwarder(pipe)
        words = [os.fsencode(word) for word in arguments.words]
        status, out, err = _core.call(
            words, arguments.scenarios, arguments.policies, lambda *runs: _send(pipe, runs)
        )
        pickle.dump(Reply(status, out.decode(errors="replace"), err.decode(errors="replace")), reply)
    except BaseException:
        pickle.dump(Reply(1, "", traceback.format_exc()), reply)
    finally:
        reply.flush()
        os._exit(0)


def _relay(pipe: int, child: int, progress: _Progress) -> None:
    """Shows the child's messages until it has ended."""
    pending = b""
    while True:
        progress.show()
        if not select.select([pipe], [], [], _REDRAW_SECONDS)[0]:
            # The child of another thread may have inherited the pipe, and keep it open.
            if os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                return
            continue
        if not (data := os.read(pipe, 1 << 16)):
            return
        *lines, pending = (pending + data).split(b"\n")
        for message in map(json.loads, lines):
            if isinstance(message, str):
                print(message, end="")
            else:
                progress.runs = f"{message[0]}/{message[1]} runs, "


def call(arguments: Arguments) -> Reply:
    ours, theirs = os.pipe()
    with tempfile.TemporaryFile() as reply:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # The child uses none of the other threads.
            child = os.fork()
        if child == 0:
            _run_child(arguments, theirs, reply)
        os.close(theirs)
        progress = _Progress(arguments.words[0])
        try:
            _relay(ours, child, progress)
        except BaseException:
            os.kill(child, signal.SIGKILL)  # Its workers die with it, and the journal has the finished runs.
            raise
        finally:
            progress.erase()
            os.close(ours)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if reply.seek(0, os.SEEK_END) == 0:
            cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            return Reply(1, "", f"the simulation ended without a result ({cause})")
        reply.seek(0)
        answer: Reply = pickle.load(reply)
        return answer
