"""What the hook's path needs of `contextlib`, whose import would take a twentieth of a tool hook's time."""

TYPE_CHECKING = False

__all__ = ["contextmanager", "suppress"]

if TYPE_CHECKING:
    from contextlib import contextmanager, suppress

else:

    class suppress:
        def __init__(self, *kinds):
            self._kinds = kinds

        def __enter__(self):
            pass

        def __exit__(self, kind, error, traceback):
            return isinstance(error, self._kinds)

    class _Block:
        def __init__(self, generator):
            self._generator = generator

        def __enter__(self):
            return next(self._generator)

        def __exit__(self, kind, error, traceback):
            try:
                next(self._generator) if error is None else self._generator.throw(error)
            except StopIteration:
                return True
            raise RuntimeError("a context manager must yield once")

    def contextmanager(function):
        return lambda *arguments, **named: _Block(function(*arguments, **named))
