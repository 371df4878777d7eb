"""The methods of `Memory` for looking through the store as a person does."""

from datetime import UTC
from typing import Annotated

from th_memory_core.api.facade import Facade, validated
from th_memory_core.domain import arguments as a
from th_memory_core.history import handoffs, interactions
from th_memory_core.maintenance import statistics
from th_memory_core.recall import details, pages
from th_memory_core.recall.replies import History

_Subset = Annotated[str, *a.choices(*pages.SUBSETS)]


class BrowsingMethods(Facade):
    @validated
    def browse(
        self,
        query: a.Query = "",
        *,
        type: a.MemoryType | None = None,
        status: a.Status | None = None,
        include_history: bool = False,
        project_id: a.OwnerId = None,
        everywhere: bool = False,
        as_of: a.Instant = None,
        limit: a.PageSize = 50,
        offset: a.Offset = 0,
        only: _Subset | None = None,
    ) -> pages.Page:
        """Page through memories, best match or newest first. Looking does not count as use.

        `query` may also be an id or the middle of a word. `only` is `global`, `firm`, `tentative`, `pinned`, `guards`,
        `paths` or `shared`.
        """
        history = include_history or status in ("superseded", "archived")
        read_filter = self._handle.read_filter(self._handle.with_team(project_id), as_of=as_of, history=history)
        read_filter = read_filter.replace(status=status, owners=None if everywhere else read_filter.owners)
        with self._handle.searching(query) as store:
            memories = pages.Listing(store, read_filter, type, only)
            if not query:
                return memories.newest(offset, limit)
            return memories.matching(
                query, lambda text, most: self._handle.search(store, text, read_filter, most, type), offset, limit
            )

    @validated
    def show(self, id: a.Id) -> details.Detail:
        """Return one memory with its versions and links."""
        with self._handle.reading() as store:
            return details.detail(store, id)

    @validated
    def review(
        self, *, project_id: a.OwnerId = None, everywhere: bool = False, limit: a.PageSize = 20
    ) -> details.Review:
        """Return open conflicts and newly captured memories, up to `limit` of each."""
        read_filter = self._handle.read_filter(self._handle.with_team(project_id))
        with self._handle.reading() as store:
            return details.review(store, read_filter.replace(owners=None) if everywhere else read_filter, limit)

    @validated
    def history(
        self,
        query: a.Topic,
        *,
        limit: a.Limit = 10,
        project_id: a.OwnerId = None,
        session_id: a.OwnerId = None,
        everywhere: bool = False,
    ) -> History:
        """Find the prompts that contain `query` word for word."""
        store, read_filter = self._handle.drain_spool(), self._handle.read_filter(project_id)
        read_filter = read_filter.replace(owners=None) if everywhere else read_filter
        with store.reading():
            found = interactions.latest(
                store, read_filter, limit, kind="prompt", containing=query, session_id=session_id
            )
        return History(interactions=tuple(found), query=query)

    @validated
    def recent(
        self,
        *,
        limit: a.RecentLimit = 20,
        kind: a.InteractionKind | None = None,
        project_id: a.OwnerId = None,
        session_id: a.OwnerId = None,
        everywhere: bool = False,
    ) -> History:
        """Return the latest interactions."""
        store, read_filter = self._handle.drain_spool(), self._handle.read_filter(project_id)
        read_filter = read_filter.replace(owners=None) if everywhere else read_filter
        with store.reading():
            found = interactions.latest(store, read_filter, limit, kind=kind, session_id=session_id)
        return History(interactions=tuple(found), kind=kind)

    @validated
    def handoff(self, *, project_id: a.OwnerId = None) -> handoffs.Handoff | None:
        """Return where the project's last conversation that edited a file stopped, if the log has one."""
        read_filter = self._handle.read_filter(project_id)
        with self._handle.reading() as store:
            return handoffs.latest(store, read_filter)

    @validated
    def stats(self) -> statistics.Stats:
        """Count what the whole store holds."""
        project_id, semantic = self._handle.current_project(), self._handle.semantic.state()
        with (store := self._handle.drain_spool()).reading():
            return statistics.stats(store, project_id, semantic)

    @validated
    def activity(self, days: a.Days = 30, *, zone: a.Key | None = None) -> list[statistics.Day]:
        """Count new memories and prompts for each of the last days, in UTC or in a `zone` such as `Asia/Bangkok`."""
        with self._handle.reading() as store:
            return statistics.activity(store, days, statistics.time_zone(zone) if zone else UTC)

    @validated
    def data_version(self) -> str:
        """Return a text that differs from the last call's if any process may have changed the store. It is cheap."""
        self._handle.read_filter()  # Follows the team's files.
        with self._handle.reading() as store:
            return f"{store.value('PRAGMA data_version')}.{store.db.total_changes()}"
