"""The methods of `Memory` for what an agent asks for."""

import os

from th_memory_core.api.facade import Facade, validated
from th_memory_core.context import briefing, injection
from th_memory_core.domain import arguments as a
from th_memory_core.history import handoffs
from th_memory_core.recall import highlights, replies
from th_memory_core.repository import checkouts, path_patterns
from th_memory_core.retrieval import top_memories
from th_memory_core.schema import links
from th_memory_core.schema.records import Hit
from th_memory_core.schema.scopes import ReadFilter
from th_memory_core.schema.store import Store

# How much further to look for firm matches once tentative ones are among the best.
_DEEPER = 100


class ReadingMethods(Facade):
    @validated
    def recall(
        self,
        topic: a.Topic,
        *,
        limit: a.Limit = 8,
        project_id: a.OwnerId = None,
        session_id: a.OwnerId = None,
        user_id: a.OwnerId = None,
        as_of: a.Instant = None,
    ) -> replies.Recall:
        """Search the memories that hold now, or that held at `as_of`."""
        read_filter = self._handle.read_filter(project_id, session_id, user_id, as_of=as_of)
        with self._handle.searching(topic) as store:
            hits = links.mark_conflicts(store, self._search(store, topic, read_filter, limit), read_filter)
            logged = () if as_of else replies.recent_mentions(store, read_filter, topic)
        self._handle.note_use([] if as_of else hits)
        return replies.Recall(topic=topic, hits=tuple(hits), interactions=logged)

    @validated
    def context(
        self,
        query: a.Query = "",
        *,
        limit: a.Limit = 10,
        max_tokens: a.TokenBudget = 2000,
        include_history: bool = False,
        include_graph: bool = False,
        project_id: a.OwnerId = None,
        session_id: a.OwnerId = None,
        user_id: a.OwnerId = None,
        as_of: a.Instant = None,
    ) -> replies.Context:
        """Pack the memories for a task into `max_tokens`. An empty query gives those that count most."""
        read_filter = self._handle.read_filter(project_id, session_id, user_id, as_of=as_of, history=include_history)
        with self._handle.searching(query) as store:
            if query:
                hits = self._search(store, query, read_filter, limit)
            else:
                hits = top_memories.strongest(store, read_filter, limit)
                hits += top_memories.tentative(store, read_filter, limit - len(hits))
            if include_graph:
                hits += links.neighbours(store, hits, read_filter, limit)
            hits = links.mark_conflicts(store, hits, read_filter)
        self._handle.note_use(hits if query and not as_of and not include_history else [])
        return replies.pack(query, hits, max_tokens)

    @validated
    def profile(
        self, *, project_id: a.OwnerId = None, session_id: a.OwnerId = None, user_id: a.OwnerId = None
    ) -> replies.Profile:
        """Return the user's habits, main preferences, latest lessons and main memories."""
        read_filter = self._handle.read_filter(project_id, session_id, user_id)
        with self._handle.reading() as store:
            return replies.profile(store, read_filter)

    @validated
    def briefing(
        self, *, project_id: a.OwnerId = None, as_of: a.Instant = None, host: a.OwnerId = None
    ) -> briefing.Briefing:
        """Return what a hook injects when a conversation starts here. A `host` is spared its own rule files."""
        named = self._handle.with_team(project_id)
        read_filter = self._handle.read_filter(named, as_of=as_of)
        is_here = read_filter.owners == self._handle.read_filter().owners
        directory = (
            self._handle.directory
            if is_here
            else checkouts.working_tree(named)
            if named and os.path.isabs(named)
            else None
        )
        root = directory and (checkouts.working_tree(directory) or directory)
        folder = path_patterns.relative(directory, root) if directory and root else None
        with self._handle.reading() as store:
            handoff = () if as_of else tuple(handoffs.briefing_lines(store, read_filter))
            occasion = injection.Occasion(
                host=host or "", root=root or "", folder=folder or "", brief=True, handoff=handoff
            )
            return briefing.wrapped(injection.select(store, read_filter, occasion).lines)

    @validated
    def highlight(self, text: str, topic: a.Topic, *, limit: a.Limit = 8) -> highlights.Highlights:
        """Find where the memories recalled for `topic` occur in `text`."""
        read_filter = self._handle.read_filter()
        with self._handle.searching(topic) as store:
            hits = self._handle.search(store, topic, read_filter, limit)
        return highlights.highlight(text, (found for hit in hits for found in highlights.phrases_of(hit.memory)))

    def _search(self, store: Store, query: str, read_filter: ReadFilter, limit: int) -> list[Hit]:
        """Tentative matches come last, and take at most a quarter of the places that firm ones could have."""
        hits = self._handle.search(store, query, read_filter, limit)
        tentative = [hit for hit in hits if hit.memory.tentative]
        if tentative and len(hits) == limit:
            hits = self._handle.search(store, query, read_filter, limit + _DEEPER)
        firm = [hit for hit in hits if not hit.memory.tentative][: limit - min(len(tentative), limit // 4)]
        return [*firm, *tentative][:limit]
