"""How each host is run headless, with its own sign-in and model but no tools, servers or hooks.

Each function may ask the host about its settings and leave files in the empty folder in which it will run.
`tests-integration/hosts/test_reflect.py` checks the outcome on the real ones.
"""

import json
import os
from collections.abc import Callable
from pathlib import Path

Ask = Callable[..., str]
"""Runs the host with some arguments, and returns what it prints."""
Launch = tuple[list[str], dict[str, str]]
"""Arguments and variables."""

# It stands in for a system prompt of thousands of tokens about coding.
_ROLE = "You read text and answer in JSON."

_CODEX_FEATURES = """apps browser_use code_mode code_mode_only computer_use goals hooks image_generation memories
multi_agent multi_agent_v2 plugins request_permissions_tool shell_tool sleep_tool tool_suggest unified_exec
view_image"""

_QWEN_TOOLS = """agent artifact ask_user_question create_sub_session cron_create cron_delete cron_list display_image
edit enter_plan_mode enter_worktree exec exit_plan_mode exit_worktree get_goal glob grep_search image_gen list_agents
list_directory loop_wakeup lsp monitor notebook_edit propose_goal read_file read_mcp_resource record_artifact
record_source report_findings run_shell_command save_memory send_message skill task_stop todo_write tool_call
tool_search update_goal web_fetch web_search workflow write_file zoom_image"""


def claude(ask: Ask, folder: Path) -> Launch:
    # Not --bare, which ignores a subscription's sign-in.
    isolated = ["--safe-mode", "--tools=", "--strict-mcp-config", "--no-session-persistence"]
    return ["--print", *isolated, "--system-prompt", _ROLE], {}


def codex(ask: Ask, folder: Path) -> Launch:
    """Not --ignore-user-config, which would send the prompts to another provider than the user's."""
    settings = [f"features.{feature}=false" for feature in _CODEX_FEATURES.split()]
    servers = json.loads(ask("mcp", "list", "--json", *_each("-c", settings)))
    # Some tools come with the model's entry in the catalogue, whatever the settings say.
    catalogue = json.loads(ask("debug", "models"))
    for model in catalogue["models"]:
        model.update(tool_mode=None, apply_patch_tool_type=None, multi_agent_version=None)
        model.update(experimental_supported_tools=[])
    settings += [
        *(f"mcp_servers.{server['name']}.enabled=false" for server in servers),
        *(f"{name}.enabled=false" for name in ("agents", "tools.experimental_request_user_input", "tools.update_plan")),
        f"model_catalog_json={_write(folder / 'models.json', json.dumps(catalogue))}",
        f"instructions={_ROLE}",
        "skills.include_instructions=false",
        "web_search=disabled",
        "notify=[]",
    ]
    return ["exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only", *_each("-c", settings)], {}


def copilot(ask: Ask, folder: Path) -> Launch:
    """It has no flag that turns hooks off."""
    servers = json.loads(ask("mcp", "list", "--json"))["mcpServers"]
    isolated = ["--available-tools=none", "--disable-builtin-mcps", "--no-custom-instructions"]
    return ["--silent", *isolated, *_each("--disable-mcp-server", list(servers))], {}


def gemini(ask: Ask, folder: Path) -> Launch:
    _write(folder / ".gemini/settings.json", json.dumps({"tools": {"core": []}, "hooksConfig": {"enabled": False}}))
    policy = _write(folder / "policy.toml", '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n')
    # With --skip-trust instead of the variable, it ignores the folder's settings.
    variables = {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_SYSTEM_MD": _write(folder / "system.md", _ROLE)}
    return ["--extensions", "none", "--allowed-mcp-server-names", "none", "--policy", policy], variables


def opencode(ask: Ask, folder: Path) -> Launch:
    agent = {"mode": "primary", "prompt": _ROLE, "permission": {"*": "deny"}}
    config = json.loads(os.environ.get("OPENCODE_CONFIG_CONTENT") or "{}")
    config |= {"share": "disabled", "agent": {"th-memory": agent}}
    if ask("--version").split()[-1].lstrip("v").startswith("1."):
        servers = json.loads(ask("debug", "config", "--pure")).get("mcp", {})
        config["mcp"], flag = {name: {**server, "enabled": False} for name, server in servers.items()}, "--pure"
    else:
        config["plugins"], flag = ["-opencode.tool.skill", "-opencode.config.mcp", "-th-memory"], "--standalone"
    variables = {"OPENCODE_CONFIG_CONTENT": json.dumps(config), "OPENCODE_DISABLE_PROJECT_CONFIG": "1"}
    # A title saves the request that would make one up.
    return ["run", flag, "--agent", "th-memory", "--title", "th-memory reflect"], variables


def qwen(ask: Ask, folder: Path) -> Launch:
    # It has no switch for all tools. Calling one that is newer than the list ends the run.
    no_tools = ["--exclude-tools", ",".join(_QWEN_TOOLS.split()), "--max-tool-calls", "0"]
    return ["--safe-mode", *no_tools, "--chat-recording=false", "--system-prompt", _ROLE], {}


LAUNCHERS = {launch.__name__: launch for launch in (claude, codex, copilot, gemini, opencode, qwen)}
"""By the name of the host."""


def _each(flag: str, values: list[str]) -> list[str]:
    return [word for value in values for word in (flag, value)]


def _write(path: Path, text: str) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return str(path)
