"""An MCP client in raw JSON-RPC, which hides nothing from a test and adds next to nothing to a timed round trip."""

import json
import re
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from driver.errors import ProductError, ServerExitedError


def listed_ids(reply: str) -> list[int]:
    return [int(found) for found in re.findall(r"(?m)^\[(\d+)\] \([A-Z]+/", reply)]


class Server:
    """One server process. As a context manager it is ready on entry, so that no call's time includes start-up."""

    def __init__(self, argv: Sequence[str], cwd: Path, env: Mapping[str, str]) -> None:
        # A file, because a pipe that nobody reads would block the server once it is full.
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (`stop` closes it)
        self.process = subprocess.Popen(
            argv, cwd=cwd, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log
        )
        assert self.process.stdin
        assert self.process.stdout
        self._input, self._output = self.process.stdin, self.process.stdout
        self._last_id = 0
        self._greeting: Any = None

    def handshake(self, version: str = "2025-11-25") -> Any:
        """Calls do this when needed, so that several servers can start side by side."""
        if self._greeting is None:
            client = {"name": "driver", "version": "1"}
            hello = {"protocolVersion": version, "capabilities": {}, "clientInfo": client}
            self._greeting = self._exchange("initialize", hello)
            self.send({"method": "notifications/initialized"})
        return self._greeting

    def send(self, message: Mapping[str, object]) -> None:
        self._input.write(json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False).encode() + b"\n")
        self._input.flush()

    def request(self, method: str, **params: object) -> Any:
        self.handshake()
        return self._exchange(method, params)

    def call(self, tool: str, /, **arguments: object) -> str:
        """Return the text of a call that must succeed."""
        return self._text(tool, arguments, failed=False)

    def refusal(self, tool: str, /, **arguments: object) -> str:
        """Return the text of a call that must fail."""
        return self._text(tool, arguments, failed=True)

    def write(self, tool: str, /, **arguments: object) -> int:
        """Return the id of the memory that a call wrote."""
        reply = self.call(tool, **arguments)
        if not (found := re.search(r"\bid=(\d+)", reply)):
            raise ProductError(f"{tool} named no id: {reply}")
        return int(found[1])

    def ids(self, tool: str, /, **arguments: object) -> list[int]:
        """Return the ids of the memories that a call lists."""
        return listed_ids(self.call(tool, **arguments))

    def stop(self) -> tuple[int, bytes]:
        """Close its input, and return its exit code and any further output."""
        try:
            output = b"" if self._output.closed else self.process.communicate(timeout=30)[0]
        finally:
            self.process.kill()
            self._log.close()
        return self.process.wait(), output

    def __enter__(self) -> Self:
        self.handshake()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _exchange(self, method: str, params: Mapping[str, object]) -> Any:
        self._last_id += 1
        self.send({"id": self._last_id, "method": method, "params": params})
        while (line := self._output.readline()).endswith(b"\n"):
            reply = json.loads(line)
            if "id" not in reply:  # A notification.
                continue
            if reply["id"] != self._last_id or "result" not in reply:
                raise ProductError(f"{method}: {reply}")
            return reply["result"]
        self._log.seek(0)
        raise ServerExitedError(f"the server exited during {method}: {self._log.read().decode(errors='replace')}")

    def _text(self, tool: str, arguments: Mapping[str, object], *, failed: bool) -> str:
        result = self.request("tools/call", name=tool, arguments=arguments)
        if len(result["content"]) != 1 or "structuredContent" in result:
            raise ProductError(f"{tool} must reply with one block of text: {result}")
        text: str = result["content"][0]["text"]
        if result.get("isError", False) != failed:
            raise ProductError(f"{tool} {'was not refused' if failed else 'failed'}: {text}")
        return text
