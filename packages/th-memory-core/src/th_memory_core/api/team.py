"""The methods of `Memory` for a team's memories in the repository."""

from th_memory_core.api.facade import Facade, validated
from th_memory_core.domain import arguments as a
from th_memory_core.errors import InvalidInputError
from th_memory_core.files import team_shares
from th_memory_core.files.team import TeamFolder
from th_memory_core.system import sync_folder


class TeamMethods(Facade):
    @validated
    def share(self, ids: a.Ids) -> team_shares.Shared:
        """Write some of the current project's memories as files under `.th-memory/`, which then take their place."""
        shared = team_shares.share(self._handle.store, self._team_folder(), ids)
        if sync_folder.is_on(self._handle.path_in_use):
            self._handle.tell("sync carries no shared memory: on your other machines, pull and run `th-memory trust`")
        return shared

    @validated
    def unshare(self, ids: a.Ids) -> team_shares.Shared:
        """Remove the files of shared memories, and keep the memories as the user's own."""
        return team_shares.unshare(self._handle.store, self._team_folder(), ids)

    @validated
    def trust(self, *, revoke: bool = False) -> team_shares.TeamStatus:
        """Let the files under `.th-memory/` be memories of the current project, on this machine, or stop that."""
        return team_shares.trust(self._handle.store, self._team_folder(), revoke=revoke)

    def _team_folder(self) -> TeamFolder:
        if folder := self._handle.team_folder():
            return folder
        raise InvalidInputError("this is no git repository; run it inside the project that the team shares")
