"""Check that docs/tools.md and docs/cli.md match the code, or rewrite them with --write."""

import sys
import textwrap
from collections.abc import Iterator

import click
from environments import ROOT

from th_memory_cli.invocation import Command
from th_memory_cli.main import GROUPS, cli
from th_memory_core.api import expectation
from th_memory_mcp.catalogue import TOOLS

NOTICE = "<!-- Generated from the code. Rewrite it with: python3 scripts/check.py -e docs -- --write -->"

TOOLS_OPENING = """\
# MCP tools

`th-memory-mcp [--db PATH] [--workspace FOLDER]` serves these tools on stdio, in protocol 2026-07-28 and the older ones.
Its project is that of the folder in which it starts, unless `--workspace` names another. It also offers the
prompts `smart_distill` and `review_conflicts`, and the profile as the resource `memory://profile`.

- A reply is one block of text. A memory is one line, `[id] (TYPE/status) text`, inside a `<memory-reference>` wrapper
  that marks it as data. The first `id=` in the reply to a write is the memory that now holds the text.
- Each tool has a title, and hints that tell a host whether it only reads, only adds, or can erase, overwrite or retire
  something. A search counts a use of what it finds, and `remember` keeps what it replaces as history.
- An error is one line that starts with `error:` and says what is wrong and what to do. A refused call changes nothing.
- Numbers, booleans and JSON may be sent as strings, and choices in any letter case. An unknown argument is an error.
- Times are ISO dates or date-times, local unless they have a zone. `projectId`, `sessionId` and `userId` take up to 200
  characters; [How memory works](memory.md#choose-where-it-holds) says what they do.
- `get_context` stays within `maxTokens`, counted as three bytes each. `recall` stays within 2,000 characters, or 250
  for each memory if that is more; `get_profile` within 3,000; and every other reply within 6,500.
"""

CLI_OPENING = """\
# Command line

Every command takes these flags, before or after its name. Flags also accept `=true` and `=false`.

| Flag | Effect |
|---|---|
| `--db PATH` | Use this store instead of `MEMORY_DB_PATH` or the default |
| `--json` | Print one line, `{"ok", "data", "result"}`: `data` is the usual text and `result` the same as values |
| `--plain`, `--no-color` | Use no styling |
| `-h`, `--help`, `-V`, `--version` | |

The exit code is 0 on success (finding nothing is a success), 1 when the request fails, and 2 when the command line is
wrong. In a terminal, `list`, `history` and `recent` also show each item's scope and local date, in a layout that may
change. Scripts can rely on `--json`, and on what a pipe gets.
"""


def paragraph(text: str) -> str:
    return textwrap.fill(" ".join(text.split()), 120, break_on_hyphens=False)


def tools_page() -> Iterator[str]:
    yield TOOLS_OPENING
    for tool in TOOLS:
        listing = tool.listing()
        yield f"## `{tool.name}`\n\n**{tool.title}** ({tool.effect})\n\n{paragraph(tool.description)}\n"
        if listing.input_schema["properties"]:
            yield "| Argument | Takes | Default | Notes |\n|---|---|---|---|"
            for name, schema in listing.input_schema["properties"].items():
                takes = f"{expectation(schema['anyOf'][0])}, or null" if "anyOf" in schema else expectation(schema)
                default = "required" if name in listing.input_schema.get("required", ()) else schema.get("default", "")
                hint = next((text for parameter, text in tool.hints.items() if tool.spell(parameter) == name), "")
                yield f"| `{name}` | {takes} | {str(default).lower()} | {hint} |"
            yield ""


def cli_page() -> Iterator[str]:
    yield CLI_OPENING
    root = click.Context(cli, info_name="th-memory")
    shared = {option.name for option in Command("any").params} | {"help"}
    yield "| To | Run |\n|---|---|"
    for job, group in GROUPS.items():
        yield f"| {job} | {', '.join(f'[`{name}`](#{name})' for names in group.values() for name in names)} |"
    yield ""
    for name in cli.list_commands(root):
        command = cli.get_command(root, name)
        assert command
        context = click.Context(command, info_name=name, parent=root)
        usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
        yield f"## `{name}`\n\n    {usage}\n\n{paragraph(command.help or '')}\n"
        own = [found for found in command.params if isinstance(found, click.Option) and found.name not in shared]
        options = [found.get_help_record(context) for found in own]
        if rows := [[cell.replace("|", "\\|") for cell in record] for record in options if record]:
            yield "| Option | Effect |\n|---|---|"
            yield from (f"| `{flags}` | {' '.join(effect.split())} |" for flags, effect in rows)
            yield ""


if __name__ == "__main__":
    for file_name, page in (("tools.md", tools_page), ("cli.md", cli_page)):
        path, text = ROOT / "docs" / file_name, "\n".join([NOTICE, *page()])
        if "--write" in sys.argv:
            path.write_text(text, encoding="utf-8", newline="\n")
        elif path.read_text(encoding="utf-8") != text:
            sys.exit(f"docs/{file_name} is out of date; run `python3 scripts/check.py -e docs -- --write`")
    print("The reference is current.")
