"""The store, search and rules of th-memory.

The public interface is the names exported here. Submodules serve the sibling packages, which pin this one exactly.
Exports are lazy, because the hook imports this package and must not pay for the facade.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from th_memory_core.api.memory import Memory
    from th_memory_core.distill.backfill import PastEvent
    from th_memory_core.domain.records import Hit, Record
    from th_memory_core.errors import InvalidInputError, NotFoundError, StoreError, ThMemoryError

__version__ = "0.1.0"
__all__ = ["Hit", "InvalidInputError", "Memory", "NotFoundError", "PastEvent", "Record", "StoreError", "ThMemoryError"]

_MODULES = {
    "Hit": "domain.records",
    "Memory": "api.memory",
    "PastEvent": "distill.backfill",
    "Record": "domain.records",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module(f"{__name__}.{_MODULES.get(name, 'errors')}"), name)
