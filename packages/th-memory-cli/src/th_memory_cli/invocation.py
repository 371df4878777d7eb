"""What every command shares: the global flags, the store, standard input and the way results are printed.

The facade is imported where it is used, so that `--version` does not wait for it.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import click

from th_memory_core import InvalidInputError, __version__
from th_memory_core.text.decoding import decode

if TYPE_CHECKING:
    from th_memory_core import Memory

TRUE_WORDS, FALSE_WORDS = ("true", "1", "yes", "y"), ("false", "0", "no", "n")


@dataclass
class Invocation:
    db: str | None = None
    json: bool = False
    plain: bool = False
    result: object = None
    """The last one printed."""

    @cached_property
    def unwatched_memory(self) -> Memory:
        from th_memory_core import Memory

        return Memory(self.db)

    @property
    def memory(self) -> Memory:
        """In a terminal, any call that lasts shows its progress."""
        if not self._shows_progress:
            return self.unwatched_memory
        from th_memory_cli.progress_line import Watched

        return cast("Memory", Watched(self.unwatched_memory))

    @property
    def _shows_progress(self) -> bool:
        return sys.stderr.isatty() and not self.json

    @contextmanager
    def working(self, label: str) -> Iterator[None]:
        """Show progress for work outside `memory`, or across its calls. The block must neither print nor ask."""
        from th_memory_cli import progress_line
        from th_memory_core.progress import Stage

        with progress_line.shown() if self._shows_progress else nullcontext(), Stage(label):
            yield

    @property
    def in_terminal(self) -> bool:
        """Whether a person reads the output. What a program may read keeps its layout."""
        return sys.stdout.isatty() and not self.json

    @property
    def styled(self) -> bool:
        return self.in_terminal and not (self.plain or os.environ.get("NO_COLOR"))

    def emit(self, result: object, text: str | None = None, *, ok: bool = True) -> None:
        """Print a result of the facade: as `text` or its own reply, or with `--json` as both text and values."""
        self.result = result
        text = str(result) if text is None else text
        if self.json:
            from th_memory_core.api import as_json

            text = json.dumps({"ok": ok, "data": text, "result": as_json(result)}, ensure_ascii=False)
            # JSON leaves these as they are, and some terminals and line readers act on them.
            text = text.translate({code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), 0x2028, 0x2029)})
        click.echo(text, color=self.styled)

    def close(self) -> None:
        if "unwatched_memory" not in vars(self):
            return
        for notice in self.memory.take_notices():
            click.echo(f"notice: {notice}", err=True)
        self.memory.close()


class Command(click.Command):
    """Accepts the global flags too, and `--flag=false` and the like. Its function takes the `Invocation` first."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        taken = {flag for parameter in self.params for flag in parameter.opts}
        self.params += [option for option in _global_options() if taken.isdisjoint(option.opts)]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        flags = {flag for found in self.params if getattr(found, "is_flag", False) for flag in found.opts}
        end = args.index("--") if "--" in args else len(args)
        spelled = []
        for argument in args[:end]:
            flag, _, value = argument.partition("=")
            if flag not in flags or value.lower() not in FALSE_WORDS:
                spelled.append(flag if flag in flags and value.lower() in TRUE_WORDS else argument)
        return super().parse_args(ctx, spelled + args[end:])


def command(name: str | None = None) -> Callable[[Callable[..., None]], click.Command]:
    return lambda function: click.command(name, cls=Command)(click.pass_obj(function))


def given(**options: Any) -> dict[str, Any]:
    """Drop the options that the user left out, so that the facade's defaults are the only ones."""
    return {name: value for name, value in options.items() if value is not None}


def or_stdin(value: str | None) -> str | None:
    """`-` stands for standard input, less one final line break."""
    if value != "-":
        return value
    from th_memory_core.api import MAX_INLINE_BYTES

    data = sys.stdin.buffer.read(MAX_INLINE_BYTES + 1)
    if len(data) > MAX_INLINE_BYTES:
        raise InvalidInputError(f"standard input is over {MAX_INLINE_BYTES >> 20} MiB; pass less, or import a file")
    try:
        text = decode(data)
    except UnicodeDecodeError:
        raise InvalidInputError("standard input is neither UTF-8 nor UTF-16; send it as UTF-8") from None
    # Every Thai letter in UTF-16 holds this byte, which no text does.
    if "\x0e" in text:
        raise InvalidInputError("standard input looks like UTF-16 without a byte order mark; send it as UTF-8")
    return text.removesuffix("\n").removesuffix("\r")


def _global_options() -> list[click.Option]:
    def keep(ctx: click.Context, option: click.Parameter, value: object) -> None:
        if value and option.name:
            setattr(ctx.ensure_object(Invocation), option.name, value)

    def version(ctx: click.Context, _: click.Parameter, wanted: bool) -> None:
        if wanted:
            click.echo(f"th-memory {__version__}")
            ctx.exit()

    shared: dict[str, Any] = {"expose_value": False, "is_eager": True}
    return [
        click.Option(["--db"], metavar="PATH", callback=keep, help="The store to use.", **shared),
        click.Option(["--json"], is_flag=True, callback=keep, help="Print one line of JSON.", **shared),
        click.Option(["--plain", "--no-color"], is_flag=True, callback=keep, help="Use no styling.", **shared),
        click.Option(["-V", "--version"], is_flag=True, callback=version, help="Show the version.", **shared),
    ]
