"""A `tapibench serve` process. src/harness/python/channel.hpp says what a message is."""
from __future__ import annotations

import contextlib
import json
import os
import select
import signal
import subprocess
import tempfile
import threading
from typing import Any, Dict, List, Sequence, Tuple

import numpy as np

from . import _cv2, _installation
from ._arrays import Array, image_shape, parse_type, sides_of, type_name

LONGEST_PROBE_S = 5
# The shell ends at once, so the server is no child of a program that waits for all of its children.
START_APART = 'exec 3<&0; "$0" serve <&3 3<&- &'
Message = Tuple[Dict[str, Any], List[Array]]


class Server:
    """Any thread may ask it. It ends when this object does."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._ops: dict[str, Any] | None = None
        self._errors = tempfile.TemporaryFile()
        # In a session of its own it does not get the terminal's Ctrl-C, which is for the program to handle.
        process = subprocess.Popen(
            ["/bin/sh", "-c", START_APART, _installation.program()], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            stderr=self._errors, start_new_session=True, env=_installation.environment())
        process.wait()
        self._group, self._has_ended = process.pid, False
        assert process.stdin is not None and process.stdout is not None
        self._to, self._from = process.stdin, process.stdout

    def ops(self) -> dict[str, Any]:
        """The ops that have rules, by name."""
        if self._ops is None:
            self._ops = self.ask({"ask": "ops"})[0]["ops"]
        assert self._ops is not None
        return self._ops

    def ask(self, fields: dict[str, Any], arrays: Sequence[Array] = ()) -> Message:
        """Raises ValueError for bad input, and RuntimeError for anything else."""
        with self._lock:
            try:
                self._send(fields, arrays)
                reply, given = self._receive()
                while "probe" in reply:
                    self._send(*_cv2.run_probe(self._ops or {}, reply, given))
                    reply, given = self._receive()
            except (OSError, EOFError, ValueError):
                raise RuntimeError(self._why_it_ended()) from None
            except BaseException:  # After half a message, it would answer the wrong question.
                self.close()
                raise
        if "error" in reply:
            raise (ValueError if reply["is_of_input"] else RuntimeError)(reply["error"])
        return reply, given

    def has_ended(self) -> bool:
        return self._has_ended

    def stop(self) -> None:
        """For good. Returns once no other thread is running a probe."""
        self._kill()
        self._lock.acquire(timeout=LONGEST_PROBE_S)

    def close(self) -> None:
        self._kill()
        self.let_go()

    def _kill(self) -> None:
        """Once the server has hung up, its group's number may be another's."""
        if self._has_ended:
            return
        hang_up = select.poll()
        hang_up.register(self._from, select.POLLHUP)
        if not hang_up.poll(0):
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._group, signal.SIGKILL)

    def let_go(self) -> None:
        """Closes this process's ends of the pipes. A forked child must, or the server would outlive the parent."""
        with open(os.devnull, "r+b") as nothing:
            for stream in (self._to, self._from, self._errors):
                if not stream.closed:
                    os.dup2(nothing.fileno(), stream.fileno(), inheritable=False)
        self._has_ended = True

    def _why_it_ended(self) -> str:
        self._errors.seek(0)
        last_words = self._errors.read()[-300:].decode(errors="replace").strip()
        self.close()
        try:
            _installation.require_libraries()
        except _installation.Missing as missing:
            return str(missing)
        return "the tapibench program has ended" + (f": {last_words}" if last_words else "")

    def _send(self, fields: dict[str, Any], arrays: Sequence[Array]) -> None:
        shapes = [{"rows": rows, "cols": cols, "type": type_name(array.dtype, channels)}
                  for array in arrays for rows, cols, channels in [sides_of(array)]]
        self._to.write(json.dumps({**fields, "arrays": shapes}).encode() + b"\n")
        for array in arrays:
            self._to.write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
        self._to.flush()

    def _receive(self) -> Message:
        line = self._from.readline()
        if not line:
            raise EOFError
        fields = json.loads(line)
        arrays = []
        for shape in fields["arrays"]:
            dtype, channels = parse_type(shape["type"])
            array = np.empty(image_shape(shape["rows"], shape["cols"], channels), dtype)
            if self._from.readinto(array.reshape(-1).view(np.uint8).data) < array.nbytes:  # type: ignore[attr-defined]
                raise EOFError
            arrays.append(np.hstack([array, array])[:, :shape["cols"]] if shape["has_gaps"] else array)
        return fields, arrays
