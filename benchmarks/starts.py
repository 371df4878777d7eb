"""What a new process costs: the hooks, the server and everyday commands, each beside a baseline."""

import json
import shlex
import time
from collections.abc import Callable
from statistics import median
from typing import Any

import filler
from driver import Server
from sandbox import Sandbox
from suites import BenchmarkError
from timing import elapsed_ms

_STARTS = 5
_EVENTS = 40
_RULES = 10
_PROMPTS_IN_A_LONG_ONE = 5


class Hooks:
    """The commands that `setup` writes for Claude Code, on a store with guards and path rules that no event meets."""

    def __init__(self, box: Sandbox) -> None:
        self._box = box
        box.cli("setup", "claude", "--yes")
        self.events = json.loads((box.home / ".claude/settings.json").read_bytes())["hooks"]
        for n in range(_RULES):
            box.cli("remember", f"Leave zone{n} alone", "--block", f"tool{n} drop", "--path", f"zone{n}/**")

    def prompt_ms(self, prompts: list[str]) -> tuple[float, float]:
        """Return the median time, and that of a bare Python."""
        times = self._beside_python([("UserPromptSubmit", {"prompt": prompt}) for prompt in prompts[:_EVENTS]])
        self._expect("Leave zone1", "UserPromptSubmit", prompt="open zone1/a.py")
        return times

    def tool_ms(self, event: str) -> tuple[float, float]:
        times = self._beside_python([(event, _call(f"ls src/part{n}")) for n in range(_EVENTS)])
        self._expect("Leave zone2", event, **_call("tool2 drop; cat zone2/a.py"))
        return times

    def _beside_python(self, events: list[tuple[str, dict[str, Any]]]) -> tuple[float, float]:
        # In turns, so that a change in the machine's load falls on both.
        pairs = [
            (elapsed_ms(self.send, event, "s", fields), elapsed_ms(self._box.output, "python", "-c", "pass"))
            for event, fields in events
        ]
        return _medians(pairs)

    def _expect(self, rule: str, event: str, **fields: Any) -> None:
        if rule not in self.send(event, f"check-{time.time_ns()}", fields):
            raise BenchmarkError(f"the {event} hook did not bring up a rule; run `th-memory doctor` on this install")

    def send(self, event: str, session: str, fields: dict[str, Any]) -> str:
        program, *arguments = shlex.split(self.events[event][0]["hooks"][0]["command"])
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(self._box.project), **fields}
        done = self._box.run(program, *arguments, stdin=json.dumps(payload).encode())
        # The hook exits 0 whatever happens, so a broken one would only look fast.
        if done.returncode or done.stderr:
            raise BenchmarkError(f"the {event} hook failed: {done.stderr.decode(errors='replace')}")
        return done.stdout.decode()


def _call(command: str) -> dict[str, Any]:
    return {"tool_name": "Bash", "tool_use_id": f"toolu_{time.time_ns()}", "tool_input": {"command": command}}


def _medians(pairs: list[tuple[float, float]]) -> tuple[float, float]:
    return median(first for first, _ in pairs), median(second for _, second in pairs)


def long_prompts() -> list[str]:
    """Paragraphs, each of several ordinary prompts from `talk`."""
    ordinary = filler.ordinary_prompts()
    count = len(ordinary) // _PROMPTS_IN_A_LONG_ONE
    return [" ".join(ordinary[first::count][:_PROMPTS_IN_A_LONG_ONE]) for first in range(count)]


def server_ms(start: Callable[[], Server], first_call: Callable[[Server], object]) -> tuple[float, float]:
    """Return the median times from the start of a process to its list of tools, and to the reply to a first call."""
    pairs = []
    # The first start after an installation prepares the later ones, and `setup` gets it out of the way.
    for _ in range(1 + _STARTS):
        began = time.perf_counter()
        with start() as server:
            server.request("tools/list")
            listed = time.perf_counter()
            first_call(server)
            pairs.append((1000 * (listed - began), 1000 * (time.perf_counter() - began)))
    return _medians(pairs[1:])


def program_ms(box: Sandbox, name: str, *arguments: object) -> float:
    return median(elapsed_ms(box.output, name, *arguments) for _ in range(_STARTS))
