"""An MCP client that adds next to nothing to a round trip: raw JSON-RPC over a server's standard streams."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Self


class BenchmarkError(Exception):
    """A program refused a request, or answered so that a figure would mean nothing."""


class Server:
    """One server process, initialised and ready for calls."""

    def __init__(self, argv: list[str], env: dict[str, str], cwd: Path) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed on exit)
        self._process = subprocess.Popen(
            argv, env=env, cwd=cwd, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log
        )
        self._last_id = 0
        client = {"name": "benchmarks", "version": "1"}
        self.request("initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client})
        self._send({"method": "notifications/initialized"})

    def _send(self, message: dict[str, Any]) -> None:
        assert self._process.stdin
        self._process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False).encode() + b"\n")
        self._process.stdin.flush()

    def request(self, method: str, params: dict[str, Any] | None = None) -> Any:
        assert self._process.stdout
        self._last_id += 1
        self._send({"id": self._last_id, "method": method, "params": params or {}})
        for line in self._process.stdout:
            reply = json.loads(line)
            if reply.get("id") == self._last_id and "method" not in reply:
                if "error" in reply:
                    raise BenchmarkError(f"{method}: {reply['error']}")
                return reply["result"]
        self._log.seek(0)
        raise BenchmarkError(f"the server exited during {method}: {self._log.read().decode(errors='replace')}")

    def call(self, tool: str, /, **arguments: Any) -> str:
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        text = "\n".join(block.get("text", "") for block in result["content"])
        if result.get("isError"):
            raise BenchmarkError(f"{tool}: {text}")
        return text

    def peak_mb(self) -> float | None:
        """The most memory that the process has held, where the system tells (Linux does)."""
        status = Path(f"/proc/{self._process.pid}/status")
        return int(status.read_text().split("VmHWM:")[1].split()[0]) / 1024 if status.exists() else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._process.communicate(timeout=10)
        finally:
            self._process.kill()
            self._log.close()
