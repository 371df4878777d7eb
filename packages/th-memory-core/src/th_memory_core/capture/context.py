"""What one run of the hook works with: the session, its project, and the store if that can be had."""

from __future__ import annotations

import time
from contextlib import contextmanager

from th_memory_core import settings, times
from th_memory_core.domain import interactions, scopes
from th_memory_core.domain.interactions import Interaction
from th_memory_core.domain.repositories import Checkout
from th_memory_core.errors import StoreUnavailableError, UpgradeNeededError
from th_memory_core.startup.opening import open_store
from th_memory_core.struct import Struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from th_memory_core.schema.store import Store


class Session(Struct):
    """One conversation in a host."""

    host: str
    session_id: str
    directory: str | None = None
    store_path: str | None = None
    root: str | None = None
    """The host's project folder. It names the project even after the agent has left it or entered a nested one."""


class HookContext(Struct):
    host: str
    session_id: str
    directory: str | None
    checkout: Checkout | None
    store_path: str
    store: Store | None
    """None while it is locked or being upgraded."""

    @property
    def project_id(self) -> str | None:
        return self.checkout.project_id if self.checkout else None

    def interaction(self, kind: str, content: str, **fields: Any) -> Interaction | None:
        """Return what happened just now, as it may be stored."""
        return interactions.sanitized(
            Interaction(
                at=times.stamp(time.time()),
                kind=kind,
                content=content,
                host=self.host,
                session_id=self.session_id,
                project_id=self.project_id,
                directory=self.directory,
                **fields,
            )
        )


@contextmanager
def hook_context(session: Session) -> Iterator[HookContext]:
    path = settings.store_path(session.store_path)
    checkout = scopes.locate(session.root or session.directory)
    store = _open(path)
    try:
        yield HookContext(
            host=session.host,
            session_id=interactions.label(session.session_id) or "",
            directory=session.directory,
            checkout=checkout,
            store_path=path,
            store=store,
        )
    finally:
        if store:
            store.close()


def _open(path: str) -> Store | None:
    try:
        try:
            return open_store(path, for_hook=True)
        except UpgradeNeededError:
            from th_memory_core.capture import background

            background.upgrade(path)
            return open_store(path, for_hook=True)
    except StoreUnavailableError:
        return None
