"""A store with memories and past conversations, and one way to make any `Call` on it through the executables."""

import json
import re
import shlex
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import cached_property, partial
from http import HTTPStatus
from http.client import HTTPConnection
from itertools import count, cycle
from typing import Any
from urllib.parse import urlsplit

import filler
from calls import Call
from conversations import TURNS, write_transcripts
from driver import Server
from sandbox import Sandbox
from starts import Hooks
from suites import BenchmarkError, Memory, Suites

_NEW_TEXTS = 1000
_OTHER_PROJECT_EVERY = 10
_WORDS = 6
_VIEWER_ROUTES = """
from th_memory_cli.viewer import server
print(*(route.path for route in server.application(server.Memory()).routes))"""


class FilledStore:
    def __init__(self, box: Sandbox, suites: Suites, size: int) -> None:
        self.box, self._size = box, size
        made = filler.memories(suites, size + _NEW_TEXTS)
        self._memories, self._texts = made[:size], cycle(memory["text"] for memory in made[size:])
        self._queries, self._prompts = cycle(filler.queries(suites)), cycle(filler.ordinary_prompts())
        self._names = (f"name{number}" for number in count())
        # These are to be forgotten. The second conversation stays, as it has the file that is searched for.
        self._conversations = count(2 * TURNS, TURNS)
        self._stored = cycle(self._memories)
        self._values: dict[str, Any] = {}
        # Before there is anything to read, or `setup` would read it.
        self._hooks = Hooks(box)

    def write_past(self) -> None:
        write_transcripts(self.box, self._size, [memory["text"] for memory in self._memories])

    def replace_past(self) -> None:
        """Leave one conversation that the store has not read."""
        shutil.rmtree(self.box.home / ".claude/projects", ignore_errors=True)
        write_transcripts(self.box, TURNS, [next(self._texts) for _ in range(100)], name="new")

    def offered(self) -> set[tuple[str, str]]:
        """Ask the product for the kind and the name of all that it has."""
        lists = {"tool": "name", "prompt": "name", "resource": "uri"}
        routes = self.box.output("python", "-c", _VIEWER_ROUTES).split()
        return {
            *(
                (kind, one[key])
                for kind, key in lists.items()
                for one in self._server.request(f"{kind}s/list")[f"{kind}s"]
            ),
            *(("command", name) for name in self._commands()),
            *(("hook", event) for event in self._hooks.events),
            *(("viewer", path) for path in routes if not path.startswith("/static/")),
        }

    def _commands(self) -> Iterator[str]:
        for name in re.findall(r"(?m)^  ([a-z][a-z-]*)  ", self.box.cli("--help")):
            yield name
            usage = self.box.cli(name, "--help").partition("\n\n")[0]
            yield from (f"{name} {action}" for action in re.findall(r"(?<=[\[{|])[a-z]+(?=[]}|])", usage))

    def prepare(self, call: Call) -> Callable[[], str]:
        """Do all that comes before the call, with fresh values. What is returned makes it, and raises if it fails."""
        self._values.clear()
        for earlier in call.before:
            self._bound(earlier)()
        return self._bound(call)

    def _bound(self, call: Call) -> Callable[[], str]:
        name, fields = call.name, self._filled(call.fields)
        match call.kind:
            case "command" if name == "ui":
                return self._open_viewer
            case "command":
                return partial(self.box.cli, name, *self._filled([*call.words, *call.more_words]))
            case "completion":
                return partial(self.box.cli, env=fields)
            case "hook":
                return partial(self._hooks.send, name, fields.pop("session_id"), fields)
            case "viewer":
                return partial(_request, *self._viewer, name, fields)
            case "server":
                return self._start_server
            case "tool":
                return partial(self._server.call, name, **fields)
        method, key = ("prompts/get", "name") if call.kind == "prompt" else ("resources/read", "uri")
        return lambda: str(self._server.request(method, **{key: name}))

    def _filled(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: self._filled(item) for name, item in value.items()}
        if isinstance(value, list):
            return [self._filled(item) for item in value]
        if not (isinstance(value, str) and value.isalpha() and value.isupper()):
            return value
        if value not in self._values:
            self._values[value] = self._makers[value]()
        return self._values[value]

    @cached_property
    def _makers(self) -> dict[str, Callable[[], object]]:
        box = self.box
        return {
            "QUERY": lambda: next(self._queries),
            "WORDS": lambda: " ".join(next(self._stored)["text"].split()[:_WORDS]),
            "PROMPT": lambda: next(self._prompts),
            "TEXT": lambda: next(self._texts),
            "REQUEST": lambda: f"Remember that {next(self._names)} listens on port 7000",
            "NAME": lambda: next(self._names),
            "SESSION": lambda: next(self._names),
            "ID": self._new_memory,
            "OTHER": self._new_memory,
            "REVISION": lambda: self._ask("show", id=self._new_memory())["memory"]["revision"],
            "CHANGE": lambda: self._ask("act", action="archive", seen=[self._filled("REVISION")])["id"],
            "EXCHANGE": lambda: box.result("history", "--file", "src/part1.py")["hits"][0]["exchange"]["id"],
            "CONVERSATION": lambda: f"past{next(self._conversations)}",
            "JSON": lambda: json.dumps([{"content": next(self._texts)}]),
            "EXPORT": lambda: box.import_file(_in_two_projects(self._memories, box.result("stats")["projectId"])),
            "RULES": lambda: self._file(f"{next(self._names)}.md", f"# Rules\n\n- {next(self._texts)}\n"),
            "OWNER": lambda: self._followed()[self._filled("RULES")],
            "READER": lambda: shlex.join([box.executable("python"), "-c", "import sys; sys.stdin.read(); print([])"]),
            "FOLDER": lambda: box.home / "mirrored",
            "KEY": lambda: self._file("key.txt", box.cli("sync", "key")),
            "SECOND": lambda: box.home / "second/memory.db",
            "MACHINE": self._second_machine,
            "BACKUP": lambda: next(box.db.parent.glob("backups/*.db"), None) or box.result("backup")["path"],
        }

    def _new_memory(self) -> int:
        return self._server.write("remember", content=f"{next(self._texts)} ({next(self._names)})")

    def _followed(self) -> dict[str, str | None]:
        return {one["path"]: one["projectId"] for one in self._ask("followed_files", everywhere=True)}

    def _file(self, name: str, text: str) -> str:
        (self.box.home / name).write_text(text, encoding="utf-8")
        return str(self.box.home / name)

    def _second_machine(self) -> str:
        """Stop its sync, so that it can be removed."""
        self.box.cli("sync", "off", "--db", self._filled("SECOND"))
        machines = self.box.result("sync", "status")["machines"]
        return str([machine["id"] for machine in machines if not machine["isThis"]].pop())

    @cached_property
    def _server(self) -> Server:
        (server := self.box.server()).call("memory_stats")
        return server

    def _start_server(self) -> str:
        server = self.box.server()
        listed = str(server.request("tools/list"))
        server.process.kill()  # It is still loading the SDK, and would slow what comes next.
        return listed

    @cached_property
    def _viewer(self) -> tuple[str, str]:
        return _host_and_token(self.box.viewer().address)

    def _ask(self, verb: str, **fields: Any) -> Any:
        return json.loads(_request(*self._viewer, f"/api/{verb}", fields))

    def _open_viewer(self) -> str:
        viewer = self.box.viewer()
        page = _request(*_host_and_token(viewer.address), "/", {})
        viewer.process.kill()
        return page


def _in_two_projects(memories: list[Memory], project_id: str) -> Iterable[Memory]:
    for number, memory in enumerate(memories):
        yield {**memory, "project": project_id if number % _OTHER_PROJECT_EVERY else "other"}


def _host_and_token(address: str) -> tuple[str, str]:
    parts = urlsplit(address)
    return parts.netloc, parts.query.removeprefix("token=")


def _request(host: str, token: str, path: str, fields: dict[str, Any]) -> str:
    method, body = ("POST", json.dumps(fields)) if path.startswith("/api/") else ("GET", None)
    with closing(HTTPConnection(host)) as connection:
        connection.request(method, path, body, {"Authorization": f"Bearer {token}"})
        response = connection.getresponse()
        reply = response.read().decode()
    if response.status != HTTPStatus.OK:
        raise BenchmarkError(f"{path} answered {response.status}: {reply}")
    return reply
