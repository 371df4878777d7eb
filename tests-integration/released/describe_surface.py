"""Print the public surface of the th-memory that this interpreter has, as JSON: for each thing, a list of facts.

Run it with a release's interpreter to write `released_surface.json`. Facts are small, so that an addition only adds
some. Those that start with "requires" bind the caller, so adding one of them is a break.
"""

import ast
import dataclasses
import functools
import inspect
import json
import re
import sys
import tempfile
import typing
from contextlib import suppress
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import click

import th_memory_core as core
from th_memory_cli.main import cli

sys.path.append(str(Path(__file__).resolve().parents[2]))
from driver import Product

HOSTS = ("claude", "codex", "cursor", "gemini", "opencode", "qwen")
# The names of the other result types are not pinned: their fields are, under each method that returns them.
NAMED_TYPES = {getattr(core, name): name for name in ("Hit", "PastEvent", "Record") if hasattr(core, name)}


@functools.cache
def bind_checker_imports(module_name):
    """Run the imports that only a type checker sees, so that the module's annotations can be evaluated."""
    module = sys.modules[module_name]
    for node in ast.parse(inspect.getsource(module)).body:
        if isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING"):
            for statement in node.body:
                if isinstance(statement, ast.Import | ast.ImportFrom):
                    # Some aliases exist only for the checker. Evaluating an annotation that needs one still fails.
                    with suppress(ImportError):
                        exec(ast.unparse(statement), vars(module))


def is_ours(thing):
    return getattr(thing, "__module__", "").startswith("th_memory")


def hints(thing):
    for owner in filter(is_ours, getattr(thing, "__mro__", [thing])):
        bind_checker_imports(owner.__module__)
    return typing.get_type_hints(thing)


def fields(kind, path="", within=()):
    for name, hint in hints(kind).items():
        if not name.startswith("_") and typing.get_origin(hint) is not typing.ClassVar:
            yield f"{path}.{name}"
            yield from contents(hint, f"{path}.{name}", (*within, kind))


def contents(hint, path, within=()):
    """Name the fields below a value, through lists, mappings and unions."""
    if arguments := typing.get_args(hint):
        for argument in arguments:
            yield from contents(argument, path, within)
    elif isinstance(hint, type) and is_ours(hint) and hint not in within:
        yield from [f"{path} holds {NAMED_TYPES[hint]}"] if hint in NAMED_TYPES else fields(hint, path, within)


def parameters(function):
    _, *taken = inspect.signature(function).parameters.values()
    for position, parameter in enumerate(taken, start=1):
        name, default = parameter.name, parameter.default
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        if parameter.kind != parameter.KEYWORD_ONLY:
            yield f"{name} at position {position}"
        if parameter.kind != parameter.POSITIONAL_ONLY:
            yield f"{name} by keyword"
        if default is parameter.empty:
            yield f"requires {name}"
        else:
            # A function or a sentinel has no spelling that lasts.
            yield f"{name} = {repr(default) if isinstance(default, str | int | float | tuple | None) else '...'}"


def library():
    yield "th_memory_core", [name for name in (*core.__all__, "__version__") if hasattr(core, name)]
    for name in core.__all__:
        if isinstance(kind := getattr(core, name, None), type) and issubclass(kind, Exception):
            yield (
                name,
                [
                    f"is a {base.__name__}"
                    for base in kind.__mro__[1:-2]
                    if base.__name__ in core.__all__ or not is_ours(base)
                ],
            )
    for kind, name in NAMED_TYPES.items():
        yield name, fields(kind)
    # The one type that callers build.
    yield "PastEvent()", [f"requires {name}" for name in required_fields(core.PastEvent)]
    yield "Memory()", parameters(core.Memory.__init__)
    for name, member in inspect.getmembers(core.Memory):
        if name in ("__enter__", "__exit__"):
            yield f"Memory.{name}", []
        elif name.startswith("_"):
            continue
        elif callable(member):
            yield f"Memory.{name}()", [*parameters(member), *contents(hints(member).get("return"), "result")]
        else:
            yield f"Memory.{name}", []


def required_fields(kind):
    if dataclasses.is_dataclass(kind):
        return [name for name, found in inspect.signature(kind).parameters.items() if found.default is found.empty]
    return [name for name in hints(kind) if not hasattr(kind, name)]


def accepted(schema):
    for choice in schema.get("anyOf", [schema]):
        yield from map(json.dumps, choice.get("enum", []))
        kinds = choice.get("type", "any")
        yield from [kinds] if isinstance(kinds, str) else kinds


def tool_arguments(schema):
    yield from (f"requires {name}" for name in schema.get("required", []))
    for name, argument in schema["properties"].items():
        yield from (f"{name} takes {value}" for value in accepted(argument))
        if "default" in argument:
            yield f"{name} = {json.dumps(argument['default'])}"


def mcp(product):
    server = product.server()
    for tool in server.request("tools/list")["tools"]:
        yield f"tool {tool['name']}", tool_arguments(tool["inputSchema"])
    for prompt in server.request("prompts/list")["prompts"]:
        arguments = prompt.get("arguments", [])
        required = [f"requires {argument['name']}" for argument in arguments if argument.get("required")]
        yield f"prompt {prompt['name']}", [*(argument["name"] for argument in arguments), *required]
    for resource in server.request("resources/list")["resources"]:
        yield f"resource {resource['uri']}", [f"is {resource.get('mimeType')}"]


def command_parameters(context):
    position = 0
    for parameter in context.command.get_params(context):
        if isinstance(parameter, click.Argument):
            position += 1
            name = parameter.human_readable_name
            yield f"{name} at position {position}"
            if parameter.nargs == -1:
                yield f"{name} repeats"
        else:
            name = max(parameter.opts, key=len)
            for flag in (*parameter.opts, *parameter.secondary_opts):
                yield flag if parameter.is_flag else f"{flag} VALUE"
        yield from (f"{name} takes {choice}" for choice in getattr(parameter.type, "choices", ()))
        if parameter.required:
            yield f"requires {name}"


def commands(command=cli, name="th-memory", parent=None):
    context = click.Context(command, info_name=name, parent=parent, **command.context_settings)
    yield " ".join(filter(None, (parent and parent.info_name, name))), command_parameters(context)
    if isinstance(command, click.Group):
        for child in command.list_commands(context):
            yield from commands(command.get_command(context, child), child, context)


def hook_abilities(product):
    """The hook parses its own command line and always exits 0, so each form is tried."""
    prompt = json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "Hello there"}).encode()
    spaced, joined = product.home / "spaced.db", product.home / "joined.db"
    product.run("th-memory-hook", "claude", "--db", spaced, stdin=prompt)
    product.run("th-memory-hook", "claude", f"--db={joined}", stdin=prompt)
    yield from (form for form, store in (("--db VALUE", spaced), ("--db=VALUE", joined)) if store.exists())
    for flag in ("-h", "--help"):
        done = product.run("th-memory-hook", "claude", flag, stdin=prompt)
        if b"usage:" in done.stdout + done.stderr:
            yield flag
    # Only an unknown host is reported on stderr.
    yield from (f"HOST takes {host}" for host in HOSTS if not product.run("th-memory-hook", host, stdin=b"{}").stderr)


def executables(product):
    yield "th-memory-hook", hook_abilities(product)
    yield "th-memory-mcp", re.findall(r"(?m)(?:^  |, )(--?[\w-]+)", product.output("th-memory-mcp", "--help"))


def routes(product):
    address = product.viewer().address

    def status(path, body=None):
        try:
            reply = build_opener(ProxyHandler({})).open(address.replace("/?", f"{path}?"), body)
        except HTTPError as refusal:
            reply = refusal
        with reply:
            return reply.status

    if status("/") == 200:
        yield "GET /", []
    for verb in ("choices", *(name for name in dir(core.Memory) if not name.startswith("_"))):
        # A route refuses the argument before it does anything, and any other path is not found.
        if status(f"/api/{verb}", b'{"noSuchArgument": 1}') in (200, 400):
            yield f"POST /api/{verb}", []


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, Product(Path(home)) as installed:
        sections = {
            "library": library(),
            "mcp": mcp(installed),
            "commands": commands(),
            "executables": executables(installed),
            "routes": routes(installed),
        }
        surface = {
            section: {name: list(dict.fromkeys(facts)) for name, facts in things}
            for section, things in sections.items()
        }
    print(json.dumps(surface, indent=1))
