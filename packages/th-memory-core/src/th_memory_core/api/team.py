"""The methods of `Memory` for a team's memories in the repository."""

from th_memory_core.api.facade import Facade, validated
from th_memory_core.domain import arguments as a
from th_memory_core.domain import sync_folder
from th_memory_core.errors import InvalidInputError
from th_memory_core.team import TeamFolder, sharing


class TeamMethods(Facade):
    @validated
    def share(self, ids: a.Ids) -> sharing.Shared:
        """Write some of the current project's memories as files under `.th-memory/`, which then take their place."""
        shared = sharing.share(self._handle.store, self._team_folder(), ids)
        if sync_folder.is_on(self._handle.path_in_use):
            self._handle.tell("sync carries no shared memory: on your other machines, pull and run `th-memory trust`")
        return shared

    @validated
    def unshare(self, ids: a.Ids) -> sharing.Shared:
        """Remove the files of shared memories, and keep the memories as the user's own."""
        return sharing.unshare(self._handle.store, self._team_folder(), ids)

    @validated
    def trust(self, *, revoke: bool = False) -> sharing.TeamStatus:
        """Let the files under `.th-memory/` be memories of the current project, on this machine, or stop that."""
        return sharing.trust(self._handle.store, self._team_folder(), revoke=revoke)

    def _team_folder(self) -> TeamFolder:
        if folder := self._handle.team_folder():
            return folder
        raise InvalidInputError("this is no git repository; run it inside the project that the team shares")
