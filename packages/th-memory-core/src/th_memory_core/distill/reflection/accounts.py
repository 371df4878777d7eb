"""Who pays for a host's reading, and which provider gets the prompts.

A headless host takes any key in its environment, and the shell that started us may hold one that was meant for the
user's app. So a host gets no key unless the user named it: to us, in the host's settings, or together with a gateway.
"""

import hashlib
import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from th_memory_core.distill.reflection.choice import Choice
from th_memory_core.errors import ReflectionError
from th_memory_core.hosts import HOSTS
from th_memory_core.redaction.command_lines import names_key
from th_memory_core.struct import Struct


class _Variables(Struct):
    """Patterns for the names of a host's variables."""

    keys: str
    """Those that may be a user's only way in. They serve advice only, since every key is withheld."""
    routes: str
    """Those that choose the provider."""
    gateways: dict[str, str]
    """For the variable with a gateway's address, those with its keys."""


_VARIABLES = {
    "claude": _Variables(
        keys="ANTHROPIC_.*|CLAUDE_CODE_OAUTH_TOKEN|AWS_.*|GOOGLE_APPLICATION_CREDENTIALS",
        routes="ANTHROPIC_(.*_)?BASE_URL|CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE|ANTHROPIC_.*)",
        gateways={"ANTHROPIC_BASE_URL": "ANTHROPIC_(API_KEY|AUTH_TOKEN|CUSTOM_HEADERS)"},
    ),
    "codex": _Variables(keys="CODEX_.*|OPENAI_API_KEY", routes="OPENAI_BASE_URL", gateways={}),
    "copilot": _Variables(
        keys="(COPILOT_GITHUB|GH|GITHUB)_TOKEN",
        routes="COPILOT_(PROVIDER_BASE_URL|OFFLINE)",
        gateways={"COPILOT_PROVIDER_BASE_URL": "COPILOT_PROVIDER_.*"},
    ),
    "gemini": _Variables(
        keys="(GEMINI|GOOGLE)_.*",
        routes="GOOGLE_(GEMINI|VERTEX)_BASE_URL|GOOGLE_GENAI_USE_.*",
        gateways={"GOOGLE_GEMINI_BASE_URL": "GEMINI_(API_KEY.*|CLI_CUSTOM_HEADERS)"},
    ),
    "opencode": _Variables(keys=".*_API_KEY|AWS_.*", routes="OPENCODE_CONFIG(_CONTENT)?", gateways={}),
    "qwen": _Variables(
        keys=".*_API_KEY",
        routes="(OPENAI|ANTHROPIC)_BASE_URL",
        gateways={"OPENAI_BASE_URL": "OPENAI_API_KEY", "ANTHROPIC_BASE_URL": "ANTHROPIC_API_KEY"},
    ),
}
_SETTINGS_FILES = ("settings.json", "config.toml", "opencode.json", "opencode.jsonc")
_KEY_REFERENCE = r"""\b(?:env_key|envKey|apiKey)"?\s*[=:]\s*["'](?:\{env:|\$\{?)?(\w+)"""
_STRING_OR_COMMENT = r'(?s)("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/'


def environment(host: str, choice: Choice, is_signed_in: Callable[[dict[str, str]], bool]) -> dict[str, str]:
    """Return the variables to run it with. `is_signed_in` asks the host, with the variables that it is given."""
    if choice.agreed is not None and choice.agreed.get(host) != fingerprint(host, choice):
        raise ReflectionError(
            "nothing was sent, as the variables for its provider or key are not those with which automatic reflection "
            "was turned on; if you have changed them, run `th-memory reflect --auto on` again"
        )
    variables = _without_stray_keys(host, choice)
    for address, pattern in _VARIABLES[host].gateways.items():
        keys = [name for name in os.environ if re.fullmatch(pattern, name) and names_key(name)]
        if not (variables.get(address) and keys) or set(keys) & {*choice.keys, *_named_in_settings(host)}:
            continue
        rest = {name: value for name, value in variables.items() if name not in keys}
        if any(re.fullmatch(pattern, name) for name in own_variables(host)) or is_signed_in(rest):
            # Without the key, the gateway would get the sign-in, and without the gateway, another provider the prompts.
            if not _is_local(variables[address]):
                raise ReflectionError(
                    f"nothing was sent, as it has both a sign-in and a key for {address}; "
                    f"to spend the key, add --use-key {keys[0]}, and otherwise unset both variables"
                )
            variables = rest
    return variables


def spendable_keys(host: str, choice: Choice) -> list[str]:
    return sorted(name for name, value in _without_stray_keys(host, choice).items() if value and names_key(name))


def withheld_keys(host: str, given: dict[str, str]) -> list[str]:
    withheld = os.environ.keys() - given.keys() - own_variables(host).keys()
    return sorted(name for name in withheld if re.fullmatch(_VARIABLES[host].keys, name))


def fingerprint(host: str, choice: Choice) -> str:
    """It tells whether the provider and the keys are the same as before, and is too short to give one away."""
    return _digest(
        [
            (name, value)
            for name, value in sorted(_without_stray_keys(host, choice).items())
            if value and (names_key(name) or name in choice.keys or re.fullmatch(_VARIABLES[host].routes, name))
        ]
    )


def agreed_without_record() -> dict[str, str]:
    """For automatic runs that 0.2.0 turned on. Copilot hides its provider from hooks, so there is no telling."""
    return {host: _digest([]) for host in _VARIABLES if host != "copilot"}


def would_change_provider(host: str, session_id: str | None, choice: Choice) -> bool:
    """Whether a prompt that was typed for the user's own provider in Copilot would now go to GitHub's."""
    if host != "copilot" or os.environ.get("COPILOT_PROVIDER_BASE_URL"):
        return False
    path = Path(HOSTS[host].folder, "session-state", os.path.basename(session_id or ""), "events.jsonl")
    try:
        with path.open("rb") as transcript:
            return any(b'"isByok":true' in line for line in transcript)
    except (OSError, ValueError):
        return choice.agreed is not None  # Nobody is there to ask.


def settings(host: str) -> dict[str, Any]:
    """Return the user's own, or none if the host could not read them either."""
    import tomllib  # Every command loads this module, and few need that.

    folder, found = Path(HOSTS[host].folder), None
    with suppress(ValueError, RecursionError):
        if host == "codex":
            found = tomllib.loads(_text(folder / "config.toml"))
        else:
            found = json.loads(re.sub(_STRING_OR_COMMENT, r"\1", _text(folder / "settings.json")))
    return found if isinstance(found, dict) else {}


def own_variables(host: str) -> dict[str, str]:
    """Return those that the host sets for itself, from its own files."""
    table = settings(host).get("env")
    found = dict(table) if isinstance(table, dict) else {}
    if host in ("codex", "gemini", "qwen"):
        found |= re.findall(r"(?m)^\s*(?:export\s+)?(\w+)\s*=(.*)", _text(Path(HOSTS[host].folder, ".env")))
    return {name: str(value) for name, value in found.items()}


def _without_stray_keys(host: str, choice: Choice) -> dict[str, str]:
    """What the host sets for itself is left to it, so that it makes no difference whose hook started us."""
    own, named, known = own_variables(host), _named_in_settings(host), _VARIABLES[host]
    gateway_keys = [keys for address, keys in known.gateways.items() if os.environ.get(address) and address not in own]

    def is_passed(name: str) -> bool:
        if not names_key(name):
            return not (name in own and re.fullmatch(known.routes, name))
        return name not in own and (name in named or any(re.fullmatch(keys, name) for keys in gateway_keys))

    return {name: value for name, value in os.environ.items() if name in choice.keys or is_passed(name)}


def _named_in_settings(host: str) -> set[str]:
    texts = [_text(Path(HOSTS[host].folder, name)) for name in _SETTINGS_FILES]
    if host == "opencode":
        texts.append(os.environ.get("OPENCODE_CONFIG_CONTENT", ""))
    return set(re.findall(_KEY_REFERENCE, re.sub(r"(?m)^\s*(#|//).*", "", "\n".join(texts))))


def _is_local(address: str) -> bool:
    try:
        return urlsplit(address).hostname in ("localhost", "127.0.0.1", "::1")
    except ValueError:
        return False


def _digest(variables: list[tuple[str, str]]) -> str:
    return hashlib.sha256(json.dumps(variables).encode()).hexdigest()[:8]


def _text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig", errors="replace")
    except OSError:
        return ""
