"""The hosts' past transcripts, for `backfill`. A module with a host's name says where they are and how to read them."""

from importlib import import_module
from importlib.util import find_spec

from th_memory_core.hosts import HOSTS
from th_memory_hooks.transcripts.source import Source

SOURCES: dict[str, Source] = {
    name: import_module(f"{__name__}.{name}").SOURCE for name in HOSTS if find_spec(f"{__name__}.{name}")
}
