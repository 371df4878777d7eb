"""The test data: its shapes, and where it is found. README.md describes the format."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NotRequired, TypedDict


class Memory(TypedDict):
    id: str
    text: str
    type: NotRequired[str]
    at: NotRequired[str]
    session: NotRequired[str]
    project: NotRequired[str]


class Query(TypedDict):
    text: str
    kind: str
    evidence: list[list[str]]


class Store(TypedDict):
    name: str
    memories: list[Memory]
    queries: list[Query]
    unrelated: NotRequired[list[str]]


class BenchmarkError(Exception):
    """A figure would mean nothing. The run says why, goes on, and fails at the end."""


class SkippedError(Exception):
    """Something that a group needs is absent. The run says so and goes on."""


@dataclass(frozen=True)
class Suites:
    """Folders of suites. The first that has a suite supplies it."""

    folders: tuple[Path, ...]

    def _path(self, name: str) -> Path | None:
        return next((path for folder in self.folders if (path := folder / f"{name}.json").exists()), None)

    def __contains__(self, name: str) -> bool:
        return self._path(name) is not None

    def read(self, name: str) -> Any:
        if not (path := self._path(name)):
            raise SkippedError(f"no {name}.json in the suite folders")
        return json.loads(path.read_text(encoding="utf-8"))

    def stores(self, *names: str) -> list[Store]:
        """Return the stores of those of the named recall suites that are present."""
        return [store for name in names if name in self for store in self.read(name)]


SHIPPED = Suites((Path(__file__).resolve().with_name("suites"),))


def crosses_languages(query: Query) -> bool:
    return query["kind"] in ("th-en", "en-th")
