"""Everything that core raises on purpose. Each message says what is wrong and what to do.

Messages put argument names in backticks, in their Python spelling, so that the server and the CLI can respell them.
"""


class ThMemoryError(Exception):
    """The base of all errors of th-memory."""


class InvalidInputError(ThMemoryError):
    """The caller's input was refused, and nothing changed."""


class ArgumentError(InvalidInputError):
    """An argument is missing, unknown, or outside its type or limits."""


class NotFoundError(InvalidInputError):
    """An id or a file that the caller named does not exist."""


class ChangedError(InvalidInputError):
    """A memory is no longer as it was shown, so the action on it was refused."""


class StoreError(ThMemoryError):
    """The store cannot be opened, read or written."""


class StoreUnavailableError(StoreError):
    """The store is locked or awaits an upgrade, so the same call may work later."""


class UpgradeNeededError(StoreUnavailableError):
    """A hook met a store, or an index, of an older release."""


class ModelError(ThMemoryError):
    """The optional model cannot be fetched or run."""


class ReflectionError(ThMemoryError):
    """The model that reads the prompts cannot be run, or gave no usable reply."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output
        """The last line that it printed."""


class SyncError(ThMemoryError):
    """Sync is off, or its target or key cannot be used. The store has lost nothing."""
