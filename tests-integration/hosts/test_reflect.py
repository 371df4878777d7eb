"""`th-memory reflect` runs each real host headless, with no tools, servers or hooks, and stores what it finds."""

import json
import re

import pytest
from rig.hosts import HOSTS, codex_flags
from rig.mock_model import MockModel, offered_tools
from rig.user import User

FINDING = "Staging is reachable only over the office VPN"


class Reader(MockModel):
    """Finds one thing in the first prompt of a batch."""

    def next_step(self, body):
        ids = re.findall(r"\\n\[(\d+)\] ", json.dumps(body))
        return "agent", {"text": json.dumps([{"content": FINDING, "prompts": ids[:1], "sure": True}])}


def choose_model(user, host, url, scratch):
    """Put into the user's settings what the other tests pass as flags, and return the variables."""
    variables = host.launch("", url, scratch)[1]
    variables.pop("GEMINI_CLI_TRUST_WORKSPACE", None)
    if host.name == "codex":
        # With no model named it takes a bundled one, which brings tools of its own.
        config = user.home / ".codex/config.toml"
        settings = [setting for setting in codex_flags(url)[1::2] if not setting.startswith("web_search")]
        config.write_text("\n".join([*settings, config.read_text()]))
    return {**variables, "GEMINI_MODEL": "gemini-2.5-flash"}


def watch(scratch):
    """Make the server and the hooks that `setup` wrote leave a trace if they are started at all."""
    (scratch / "started").touch()
    (scratch / "sitecustomize.py").write_text(
        "import os, sys\n"
        "if 'TH_MEMORY_REFLECTING' in os.environ:\n"
        f"    print(*sys.orig_argv, file=open({str(scratch / 'started')!r}, 'a'), flush=True)\n"
    )
    return {"PYTHONPATH": str(scratch)}


@pytest.mark.parametrize("host", HOSTS.values(), ids=HOSTS)
def test_each_host_reads_its_own_prompts_with_no_tools(host, tmp_path):
    user, scratch = User(tmp_path), tmp_path / "scratch"
    scratch.mkdir()
    user.set_up(host)
    user.th_memory("remember", "Releases are on Tuesdays")
    (scratch / "notes.txt").write_text("NOT FOR THE MODEL")
    user.converse(host, f"staging is only reachable over the office vpn, as @{scratch}/notes.txt says")

    with Reader([]) as model:
        path = f"{user._program(host).parent}:{user._env['PATH']}"
        user._env |= {**choose_model(user, host, model.url, scratch), **watch(scratch), "PATH": path}
        report = user.th_memory("reflect", "--apply")
        model.shutdown()

    (request,) = [request["body"] for request in model.requests if request["kind"] == "agent"]
    assert offered_tools(request) == []
    assert [tool for tool in request.get("tools") or [] if tool != {"functionDeclarations": []}] == []
    assert "NOT FOR THE MODEL" not in json.dumps(request)
    assert "memory-reference" not in json.dumps(request)
    started = (scratch / "started").read_text().splitlines()
    assert [line for line in started if not (host.name == "copilot" and "hook" in line)] == []
    assert (report["prompts"], [memory["content"] for memory in report["memories"]]) == ({host.program: 1}, [FINDING])
    user.th_memory("backfill", "--apply")
    assert not any("developer typed" in prompt for prompt in user.captured("prompt"))
    assert user.th_memory("reflect")["prompts"] == {}
