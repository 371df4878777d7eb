"""The methods of `Memory` for what an agent asks for."""

from th_memory_core.api.facade import Facade, validated
from th_memory_core.domain import arguments as a
from th_memory_core.domain import links
from th_memory_core.recall import briefing, highlighting, replies, top_memories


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
            hits = links.mark_conflicts(store, self._handle.search(store, topic, read_filter, limit), read_filter)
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
            hits = (
                self._handle.search(store, query, read_filter, limit)
                if query
                else top_memories.strongest(store, read_filter, limit)
            )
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
    def briefing(self, *, project_id: a.OwnerId = None, as_of: a.Instant = None) -> briefing.Briefing:
        """Return what a hook injects when a conversation starts."""
        read_filter = self._handle.read_filter(project_id, as_of=as_of)
        with self._handle.reading() as store:
            return briefing.preview(store, read_filter)

    @validated
    def highlight(self, text: str, topic: a.Topic, *, limit: a.Limit = 8) -> highlighting.Highlights:
        """Find where the memories recalled for `topic` occur in `text`."""
        read_filter = self._handle.read_filter()
        with self._handle.searching(topic) as store:
            hits = self._handle.search(store, topic, read_filter, limit)
        return highlighting.highlight(text, (found for hit in hits for found in highlighting.phrases_of(hit.memory)))
