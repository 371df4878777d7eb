"""How each host is run headless, on its cheap model at low effort, with no tools, servers or hooks.

Each function may ask the host about its settings and leave files in the empty folder in which it will run.
`tests-integration/hosts/test_reflect.py` checks the outcome on the real ones.
"""

import json
import os
import re
import shutil
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from th_memory_core.distill.reflection import accounts
from th_memory_core.errors import ReflectionError
from th_memory_core.hosts import HOSTS
from th_memory_core.struct import Struct

Ask = Callable[..., str]
"""Runs the host with some arguments, and returns what it prints."""
Launch = tuple[list[str], dict[str, str]]
"""Arguments and variables."""


class Order(Struct):
    ask: Ask
    folder: Path
    model: str | None
    """The user's choice, in place of the cheap one."""
    effort: str | None
    """None for a model or a version that has no levels."""
    afterwards: ExitStack
    """For deleting the host's copy of the conversation, which `forget` would not reach."""


class ExitError(ReflectionError):
    def __init__(self, message: str, output: str, printed: str) -> None:
        super().__init__(message, output)
        self.printed = printed
        """All of it, and not masked."""


# It stands in for a system prompt of thousands of tokens about coding.
_ROLE = "You read text and answer in JSON."

_CODEX_FEATURES = """apps browser_use code_mode code_mode_only computer_use goals hooks image_generation memories
multi_agent multi_agent_v2 plugins request_permissions_tool shell_tool sleep_tool tool_suggest unified_exec
view_image"""

_CODEX_REFUSED_KEY = r"(?m)(?:unknown (?:configuration )?field|^\s*in) `([\w.]+)`"
_CODEX_CHEAP, _COPILOT_CHEAP = "gpt-6-luna", "gpt-5-mini"

_QWEN_PROTOCOL = r"(?:(openai|openai-responses|anthropic|gemini|vertex-ai|qwen-oauth):)?(.*)"
_QWEN_TOOLS = """agent artifact ask_user_question create_sub_session cron_create cron_delete cron_list display_image
edit enter_plan_mode enter_worktree exec exit_plan_mode exit_worktree get_goal glob grep_search image_gen list_agents
list_directory loop_wakeup lsp monitor notebook_edit propose_goal read_file read_mcp_resource record_artifact
record_source report_findings run_shell_command save_memory send_message skill task_stop todo_write tool_call
tool_search update_goal web_fetch web_search workflow write_file zoom_image"""


def claude(order: Order) -> Launch:
    # Not --bare, which ignores a subscription's sign-in.
    isolated = ["--safe-mode", "--tools=", "--strict-mcp-config", "--no-session-persistence"]
    variables = {**os.environ, **accounts.own_variables("claude")}
    main = variables.get("ANTHROPIC_MODEL", "")
    # A gateway to other models has no Haiku, unless the user has said what stands in for it.
    is_foreign = "ANTHROPIC_BASE_URL" in variables and main and not re.search("claude|opus|sonnet|fable", main)
    cheap = main if is_foreign and "ANTHROPIC_DEFAULT_HAIKU_MODEL" not in variables else "haiku"
    # This variable outranks --effort, even from the user's settings.
    effort = {"env": {"CLAUDE_CODE_EFFORT_LEVEL": order.effort}}
    settings = order.effort and _write(order.folder / "settings.json", json.dumps(effort))
    chosen = [*_option("--model", order.model or cheap), *_option("--settings", settings)]
    return ["--print", *isolated, *chosen, "--system-prompt", _ROLE], {}


def codex(order: Order) -> Launch:
    """Not --ignore-user-config, which would send the prompts to another provider than the user's."""
    # Some tools come with the model's entry in the catalogue, whatever the settings say.
    catalogue = json.loads(order.ask("debug", "models"))
    for model in catalogue["models"]:
        model.update(tool_mode=None, apply_patch_tool_type=None, multi_agent_version=None)
        model.update(experimental_supported_tools=[])
    settings = [
        *(f"features.{feature}=false" for feature in _CODEX_FEATURES.split()),
        *(f"{name}.enabled=false" for name in ("agents", "tools.experimental_request_user_input", "tools.update_plan")),
        f"instructions={_ROLE}",
        "skills.include_instructions=false",
        "web_search=disabled",
        "notify=[]",
        *([f"model_reasoning_effort={order.effort}"] if order.effort else []),
        f"model_catalog_json={_write(order.folder / 'models.json', json.dumps(catalogue))}",
    ]
    servers, settings = _codex_servers(order.ask, settings)
    # One table, because a key is split at every dot, even inside quotes.
    table = ",".join(f"{_toml_key(server['name'])}={{enabled=false}}" for server in servers)
    isolated = ["--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"]
    model = _option("--model", order.model or _codex_cheap_model(catalogue["models"]))
    return ["exec", *isolated, *model, *_each("-c", [*settings, f"mcp_servers={{{table}}}"])], {}


def _codex_servers(ask: Ask, settings: list[str]) -> tuple[list[dict[str, Any]], list[str]]:
    """Also return the settings that this version takes. It names one that it lacks at a time."""
    while True:
        try:
            return json.loads(ask("mcp", "list", "--json", *_each("-c", settings))), settings
        except ExitError as error:
            refused = tuple(key + end for key in re.findall(_CODEX_REFUSED_KEY, error.printed) for end in ".=")
            if (rest := [setting for setting in settings if not setting.startswith(refused)]) == settings:
                raise
            settings = rest


def _codex_cheap_model(catalogue: list[dict[str, Any]]) -> str | None:
    """The catalogue has the newest first. Another provider's model stays, since no cheaper one is known there."""
    names = [model.get("slug", "") for model in catalogue if model.get("visibility") != "hide"]
    settings = accounts.settings("codex")
    if settings.get("model_provider", "openai") != "openai" and settings.get("model") not in (None, *names):
        return None
    return next((name for name in names if name.endswith(("-luna", "-mini"))), _CODEX_CHEAP)


def copilot(order: Order) -> Launch:
    isolated = ["--silent", "--available-tools=none", "--disable-builtin-mcps", "--no-custom-instructions"]
    isolated += _option("--reasoning-effort", order.effort)
    if os.environ.get("COPILOT_PROVIDER_BASE_URL"):
        # This needs no sign-in, so a folder of its own keeps out the servers and hooks, and takes the conversation.
        variables = {"COPILOT_HOME": str(order.folder / ".copilot")}
        variables |= {"COPILOT_PROVIDER_WIRE_MODEL": order.model} if order.model else {}
        return [*isolated, *_option("--model", order.model)], variables
    import uuid

    # It has no flag that turns hooks off.
    servers, session = json.loads(order.ask("mcp", "list", "--json"))["mcpServers"], str(uuid.uuid4())
    order.afterwards.callback(shutil.rmtree, Path(HOSTS["copilot"].folder, "session-state", session), True)
    chosen = ["--model", order.model or _COPILOT_CHEAP, "--session-id", session]
    return [*isolated, *chosen, *_each("--disable-mcp-server", list(servers))], {}


def gemini(order: Order) -> Launch:
    """It has no setting for the effort, which goes with the model."""
    folder = order.folder
    order.afterwards.callback(_delete_gemini_project, folder)
    _write(folder / ".gemini/settings.json", json.dumps({"tools": {"core": []}, "hooksConfig": {"enabled": False}}))
    policy = _write(folder / "policy.toml", '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n')
    # With --skip-trust instead of the variable, it ignores the folder's settings.
    variables = {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_SYSTEM_MD": _write(folder / "system.md", _ROLE)}
    isolated = ["--extensions", "none", "--allowed-mcp-server-names", "none", "--policy", policy]
    return [*isolated, "--model", order.model or "flash-lite"], variables


def _delete_gemini_project(folder: Path) -> None:
    for marker in list(Path(HOSTS["gemini"].folder).glob("*/th-memory-reflect-*/.project_root")):
        with suppress(OSError, ValueError):
            if os.path.samefile(marker.read_text("utf-8").strip(), folder):
                shutil.rmtree(marker.parent)


def opencode(order: Order) -> Launch:
    """The model is always named. Left to itself, it takes any provider that it can reach, down to its own free one."""
    agent = {"mode": "primary", "prompt": _ROLE, "permission": {"*": "deny"}}
    config = json.loads(os.environ.get("OPENCODE_CONFIG_CONTENT") or "{}")
    config |= {"share": "disabled", "agent": {"th-memory": agent}}
    variables = {"OPENCODE_DISABLE_PROJECT_CONFIG": "1"}
    if order.ask("--version").split()[-1].lstrip("v").startswith("1."):
        settings = json.loads(order.ask("debug", "config", "--pure"))
        config["mcp"] = {name: {**server, "enabled": False} for name, server in settings.get("mcp", {}).items()}
        model = order.model or settings.get("small_model") or settings.get("model") or _opencode_last_model()
        flags = ["--pure", "--model", model, *_option("--variant", order.effort)]
        variables["OPENCODE_DB"] = ":memory:"
    else:
        sources = [one.get("info", {}) for one in reversed(json.loads(order.ask("debug", "config", "--standalone")))]
        # It reads `small_model` as the model for titles.
        models = [one.get("agents", {}).get("title", {}).get("model") for one in sources]
        named = next(filter(None, [*models, *(one.get("model") for one in sources)]), None)
        model = order.model or (f"{named['providerID']}/{named['model']}" if named else _opencode_last_model())
        config["plugins"] = ["-opencode.tool.skill", "-opencode.config.mcp", "-th-memory"]
        flags = ["--standalone", "--model", f"{model}#{order.effort}" if order.effort and "#" not in model else model]
        # Its sign-in is in the same database as its conversations.
        flags += ["--session", session := f"ses_{os.urandom(13).hex()}"]
        order.afterwards.callback(_delete_opencode_session, order.ask, session)
    variables["OPENCODE_CONFIG_CONTENT"] = json.dumps(config)
    # A title saves the request that would make one up.
    return ["run", *flags, "--agent", "th-memory", "--title", "th-memory reflect"], variables


def _delete_opencode_session(ask: Ask, session: str) -> None:
    with suppress(ReflectionError):  # It may have failed before there was one.
        ask("session", "delete", "--standalone", session)


def _opencode_last_model() -> str:
    state = Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state", "opencode/model.json").expanduser()
    with suppress(OSError, ValueError, LookupError):
        last = json.loads(state.read_bytes())["recent"][0]
        return f"{last['providerID']}/{last['modelID']}"
    raise ReflectionError("nothing was sent, as no model is chosen in it; add --model opencode=PROVIDER/MODEL")


def qwen(order: Order) -> Launch:
    # It has no switch for all tools. Calling one that is newer than the list ends the run.
    no_tools = ["--exclude-tools", ",".join(_QWEN_TOOLS.split()), "--max-tool-calls", "0"]
    protocol, model = re.findall(_QWEN_PROTOCOL, order.model or accounts.settings("qwen").get("fastModel") or "")[0]
    effort = {"reasoningEffort": order.effort} if order.effort else {}
    _write(order.folder / ".qwen/settings.json", json.dumps({"model": effort}))
    chosen = [*_option("--auth-type", protocol), *_option("--model", model)]
    return ["--safe-mode", *no_tools, *chosen, "--chat-recording=false", "--system-prompt", _ROLE], {}


LAUNCHERS = {launch.__name__: launch for launch in (claude, codex, copilot, gemini, opencode, qwen)}
"""By the name of the host."""


def is_signed_in(host: str, ask: Ask) -> bool:
    """Whether it has a way in of its own that a gateway's key would displace. No clear answer counts as a yes."""
    if host != "claude":
        return '"apiKey"' in json.dumps(accounts.settings(host).get("security"))
    try:
        status = ask("auth", "status")
    except ExitError as error:
        status = error.printed
    return not re.search(r'"loggedIn":\s*false', status)


def _toml_key(name: str) -> str:
    """Double quotes do not always survive the .cmd file that npm installs on Windows."""
    return f"'{name}'" if "'" not in name and name.isprintable() else json.dumps(name, ensure_ascii=False)


def _option(flag: str, value: str | None) -> list[str]:
    return [flag, value] if value else []


def _each(flag: str, values: list[str]) -> list[str]:
    return [word for value in values for word in (flag, value)]


def _write(path: Path, text: str) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return str(path)
