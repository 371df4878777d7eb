"""The methods of `Memory` that have a model read the prompts."""

from collections.abc import Callable
from typing import Annotated

from th_memory_core.api.facade import Facade, validated
from th_memory_core.distill.reflection import readers, reports, runs
from th_memory_core.domain import arguments as a
from th_memory_core.domain.constraints import limits

_Reader = Annotated[str, *a.text(4000)] | None


class ReflectionMethods(Facade):
    @validated
    def reflect(
        self,
        reader: _Reader = None,
        *,
        apply: bool = False,
        max_tokens: Annotated[int, limits(ge=10_000, le=10**8)] = runs.MAX_TOKENS,
        timeout: Annotated[int, limits(ge=1, le=86_400)] = runs.TIMEOUT_S,
        progress: Callable[[str], None] = lambda line: None,
    ) -> reports.Reflection:
        """Send the unread prompts to `reader`, and store what it finds. A dry run by default, which sends nothing.

        `reader` is a host or a command line; the default is the host in which each prompt was typed. `timeout` is in
        seconds, for each batch. A batch that fails stays unread, and is reported in `failures` rather than raised.
        """
        store = self._handle.drain_spool()
        if not apply:
            return runs.preview(store, reader, max_tokens)
        return runs.reflect(store, reader and readers.resolve(reader), max_tokens, timeout, progress)

    @validated
    def reflect_automatically(self, on: bool, reader: _Reader = None) -> reports.ReflectionStatus:
        """Let `distill` reflect once a day within a budget, or stop it."""
        chosen = (readers.resolve(reader) if reader else "") if on else None
        with self._handle.writing() as store:
            reports.set_automatic_reader(store, chosen)
            return reports.status(store)

    @validated
    def reflection_status(self) -> reports.ReflectionStatus:
        """Say whether reflection is automatic, and what its last run cost."""
        with self._handle.reading() as store:
            return reports.status(store)
