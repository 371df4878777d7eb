"""Offering, once, to follow a project's rule files. Until the user agrees, they reach no other host."""

from __future__ import annotations

from th_memory_core.files import host_files, sources
from th_memory_core.files.sources import OFFERED, RULES, Place, Source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.schema.store import Store


def take(store: Store, place: Place) -> str:
    """Return the line for the user, if there are files that they have not heard of."""
    if not (place.top and place.project_id and (names := host_files.project_rules(place.top))):
        return ""
    with store.reading():
        known = sources.at(store, place)
    tree = place.top if place.is_repository else None
    new = {}
    for name in names:
        source = Source(path=(path := place.path_of(name)), name=sources.name_of(path, tree), kind=RULES)
        if not any(f"{old.name}/".startswith(f"{source.name}/") for old in known):
            new[name] = source.replace(state=OFFERED, project_id=place.project_id)
    if not new:
        return ""
    with store.writing():
        names = [
            name for name, source in new.items() if not sources.stored(store, source) and sources.save(store, source)
        ]
    return "".join(
        f"th-memory can pass the rules in {', '.join(names)} on to your other agents, and keep them current. "
        f"In the project's top folder, run `th-memory import --file {first} --apply`{' for each' * (len(names) > 1)}"
        for first in names[:1]
    )
