"""A team's memories: Markdown files in a repository, mirrored into the store once the user trusts them.

This module is on the hook's path. It only notices changes, and loads the rest when there is one.
"""

from __future__ import annotations

import os

from th_memory_core.files.team_folder import UNTRUSTED, TeamFolder, fingerprint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.schema.store import Store


def refresh(store: Store, folder: TeamFolder) -> str | None:
    """Follow any change to the files, and return the checkout whose memories may be seen, if any.

    Call it outside a transaction, or inside one that writes.
    """
    with store.reading():
        known = store.value("SELECT fingerprint FROM team_folders WHERE checkout = ?", (folder.checkout,))
        if known is None and not os.path.lexists(folder.path):
            return None
        current = fingerprint(store, folder)
    if current != known:
        from th_memory_core.files.team_mirror import mirror_if_free

        if not mirror_if_free(store, folder):
            return None
    return None if current in (None, UNTRUSTED) else folder.checkout
