"""Stands between the host's pipes and the SDK, which takes a second to import, and answers what it can meanwhile."""

import json
import os
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO, NamedTuple

from th_memory_mcp import recording
from th_memory_mcp.recording import Message, Replies

# How long a reply is awaited before the next early request goes in, or before a closed input cancels it.
_REPLY_WAIT_S = 2.0


class _Line(NamedTuple):
    text: str
    request_id: int | str | None = None
    """Set if a reply is due."""
    in_turn: bool = False
    """Whether the replies to earlier requests must come first."""


class Relay:
    """`listen` reads the host. To the SDK this is a text file, both its input and its output."""

    def __init__(self, source: BinaryIO, sink: BinaryIO, replies: Replies) -> None:
        self._source, self._sink, self._replies = source, sink, replies
        self._changed = threading.Condition()
        self._waiting: deque[_Line] = deque()
        self._unanswered: set[int | str] = set()
        self._opening: Message | None = None
        self._replay = ""
        """The opening request, once answered. The SDK must see it too, for it decides the connection's protocol."""
        self._replaying = False
        self._behind_sdk = False
        self._handed_over = False
        self._ended = False

    def listen(self, on_unused: Callable[[], object] = lambda: None) -> None:
        """Read to the end of the input. `on_unused` is called if by then the SDK has nothing to do."""
        with suppress(OSError):
            for line in self._source:
                with self._changed:
                    self._receive(line.decode(errors="replace"))
                    self._changed.notify_all()
        with self._changed:
            if not (self._handed_over or self._behind_sdk):
                on_unused()
            self._ended = True
            self._changed.notify_all()

    def hand_over(self) -> None:
        """From now on the SDK answers everything."""
        with self._changed:
            self._handed_over = True

    def readline(self) -> str:
        with self._changed:
            if self._replay:
                replay, self._replay, self._replaying = self._replay, "", True
                return replay
            self._changed.wait_for(lambda: not self._replaying and (self._waiting or self._ended))
            self._changed.wait_for(self._is_next_due, _REPLY_WAIT_S)
            if not self._waiting:
                return ""
            line = self._waiting.popleft()
            if line.request_id is not None:
                self._unanswered.add(line.request_id)
            return line.text

    def write(self, line: str) -> None:
        if not self._replaying:
            self._send(line)
        with self._changed:
            self._replaying = False
            if "method" not in (reply := _parse(line)):
                self._unanswered.discard(reply.get("id", ""))
            self._changed.notify_all()

    def flush(self) -> None:
        """`write` has done so."""

    def _is_next_due(self) -> bool:
        return not self._unanswered or bool(self._waiting and not self._waiting[0].in_turn)

    def _receive(self, text: str) -> None:
        match message := _parse(text):
            case {"method": "notifications/cancelled", "params": {"requestId": int(request_id) | str(request_id)}}:
                # It overtakes, or the call could run while its cancellation stood in line.
                self._waiting = deque(line for line in self._waiting if line.request_id != request_id)
                self._waiting.insert(0 if request_id in self._unanswered else len(self._waiting), _Line(text))
                self._unanswered.discard(request_id)
            case {"jsonrpc": "2.0", "method": str(), "id": request_id} if type(request_id) in (int, str):
                self._opening = self._opening or message
                if not self._answer(message, self._opening, text):
                    self._behind_sdk = True
                    self._waiting.append(_Line(text, request_id, in_turn=not self._handed_over))
            case _:
                self._behind_sdk |= "id" in message or "method" not in message
                self._waiting.append(_Line(text))

    def _answer(self, request: Message, opening: Message, text: str) -> bool:
        key = None if self._handed_over or self._behind_sdk else recording.key(request, opening)
        if key is None or key not in self._replies:
            return False
        result = json.dumps(self._replies[key], ensure_ascii=False, separators=(",", ":"))
        self._send(f'{{"jsonrpc":"2.0","id":{json.dumps(request["id"])},"result":{result}}}\n')
        if request is opening:
            self._replay = text
        return True

    def _send(self, line: str) -> None:
        self._sink.write(line.encode())
        self._sink.flush()


def take_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Move the host's pipes to private descriptors, as the SDK would.

    Stray prints then go to stderr. On Windows, a pending read of standard input would also block the loading of DLLs.
    """
    source, sink = os.dup(0), os.dup(1)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return open(source, "rb", closefd=False), open(sink, "wb", closefd=False)


def _parse(line: str) -> Message:
    with suppress(ValueError, RecursionError):
        if isinstance(message := json.loads(line), dict):
            return message
    return {}
