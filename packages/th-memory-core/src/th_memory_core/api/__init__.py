"""The facade, and what the server and the command line need to offer its methods."""

from th_memory_core.calls.validation import error_line, expectation, json_schema, parameters
from th_memory_core.domain.arguments import (
    MAX_ID,
    MAX_INLINE_BYTES,
    MAX_METADATA_BYTES,
    MEMORY_TYPES,
    RELATIONS,
    STATUSES,
)
from th_memory_core.domain.prior import PINNED_IMPORTANCE
from th_memory_core.domain.serialization import as_json, camel_case
from th_memory_core.recall.highlights import highlight
from th_memory_core.text.templates import CATEGORIES

__all__ = [
    "CATEGORIES",
    "MAX_ID",
    "MAX_INLINE_BYTES",
    "MAX_METADATA_BYTES",
    "MEMORY_TYPES",
    "PINNED_IMPORTANCE",
    "RELATIONS",
    "STATUSES",
    "as_json",
    "camel_case",
    "error_line",
    "expectation",
    "highlight",
    "json_schema",
    "parameters",
    "store_for",
]


def store_for(path: str) -> str:
    """Return the file that is the store for `path`, which differs for a database of the Node version."""
    from th_memory_core.transfer import node_db

    return node_db.store_for(path)
