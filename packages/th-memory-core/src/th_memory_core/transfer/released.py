"""Between the store's columns and the form that exports and sync targets have had since their first release.

There, `learned_by` is a key of the metadata, a merge is an id in `metadata.merged_from`, and a replacement is told
from a version by its link's confidence. Earlier releases read the same files, so they are still written that way.
A user's own value under one of these keys is left alone.
"""

from typing import Any

from th_memory_core.schema import links

Metadata = dict[str, Any] | None

MERGED_FROM = "merged_from"
ENDING_RELATIONS = ("supersedes", "overrides")
CONFIDENCE = {links.VERSION: 0.9, links.REPLACEMENT: 0.8}
ASKED_FOR_CONFIDENCE = 0.5
"""Of a link that somebody asked for, and that the product did not make by itself."""
_LEARNED_BY = "learned_by"
_LEARNERS = ("reflect", "fix", "file")


def link_kind(relation: str, confidence: float, *, is_merged: bool = False) -> str | None:
    """`is_merged` says whether the source's `merged_from` names the target."""
    if relation not in ENDING_RELATIONS:
        return None
    return links.MERGE if is_merged else next((kind for kind, mark in CONFIDENCE.items() if mark == confidence), None)


def with_learner(metadata: Metadata, learned_by: str | None) -> Metadata:
    return {_LEARNED_BY: learned_by, **(metadata or {})} if learned_by in _LEARNERS else metadata


def without_learner(metadata: Metadata, learned_by: str | None) -> tuple[Metadata, str | None]:
    """Return the values of the two columns. `learned_by` is the field of that name, which later files have too."""
    noted = (metadata or {}).get(_LEARNED_BY)
    if noted in _LEARNERS and learned_by in (None, noted):
        return _without(metadata, _LEARNED_BY), noted
    return metadata, learned_by


def with_merges(metadata: Metadata, ids: list[int]) -> Metadata:
    """Add the ids to `merged_from`, which is then there even if it is empty."""
    listed = (metadata or {}).get(MERGED_FROM, [])
    if not isinstance(listed, list):
        return metadata
    return {**(metadata or {}), MERGED_FROM: listed + [merged_id for merged_id in ids if merged_id not in listed]}


def without_empty_merges(metadata: Metadata) -> Metadata:
    return _without(metadata, MERGED_FROM) if (metadata or {}).get(MERGED_FROM) == [] else metadata


def listed_merges(metadata: Metadata) -> list[Any]:
    """In a store, these are the ids that no merge link stands for, such as those of an earlier version's merges."""
    listed = (metadata or {}).get(MERGED_FROM)
    return listed if isinstance(listed, list) else []


def _without(metadata: Metadata, key: str) -> Metadata:
    return {name: value for name, value in (metadata or {}).items() if name != key} or None
