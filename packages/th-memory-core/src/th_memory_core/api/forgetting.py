"""The methods of `Memory` for erasing."""

from collections.abc import Callable

from th_memory_core.api.facade import Facade, validated
from th_memory_core.domain import arguments as a
from th_memory_core.maintenance import forgetting
from th_memory_core.schema.store import Store


class ForgettingMethods(Facade):
    @validated
    def forget(self, target_id: a.Id, *, type: a.ForgottenKind | None = None) -> forgetting.Forgotten:
        """Erase a memory or an interaction from the file, with its copies. `type` guards against a wrong id."""
        return self._forget(lambda store: forgetting.forget_id(store, target_id, type), apply=True)

    @validated
    def forget_project(self, project_id: a.Owner, *, apply: bool = False) -> forgetting.Forgotten:
        """Erase all that a project holds. Without `apply`, only count it."""
        return self._forget(lambda store: forgetting.forget_project(store, project_id), apply=apply)

    @validated
    def forget_conversation(self, session_id: a.Owner, *, apply: bool = False) -> forgetting.Forgotten:
        """Erase a conversation and what was learned in it. Without `apply`, only count it."""
        return self._forget(lambda store: forgetting.forget_conversation(store, session_id), apply=apply)

    def _forget(self, erase: Callable[[Store], forgetting.Forgotten], *, apply: bool) -> forgetting.Forgotten:
        with self._handle.writing() as store:
            if not apply:
                with store.dry_run():
                    return erase(store).replace(applied=False)
            forgotten = erase(store)
        return forgetting.finish(store, forgotten)
