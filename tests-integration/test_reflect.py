"""`th-memory reflect` from the command line. Core's tests have the details."""

import shlex
import sys

READER = """import json, re, sys
first = re.search(r"(?m)^\\[(\\d+)\\] ", sys.stdin.buffer.read().decode())[1]
print(json.dumps([{"content": "Staging needs the office VPN", "prompts": [int(first)], "sure": True}]))
"""


def test_a_failure_exits_1_and_the_next_run_briefs_what_it_finds(product):
    product.hook("UserPromptSubmit", prompt="the staging box is only reachable over the office vpn")
    assert "1 to claude" in product.cli("reflect")
    failed = product.run("th-memory", "reflect", "--apply", "--with", shlex.join([sys.executable, "-c", "print('no')"]))
    assert failed.returncode == 1
    assert b"no complete JSON array" in failed.stderr

    assert "tokens a day" in product.cli(
        "reflect", "--auto", "on", "--with", shlex.join([sys.executable, "-c", READER])
    )
    assert "1 new memory" in product.cli("distill")
    assert product.result("stats")["reflection"]["lastRun"]["prompts"] == 1
    assert "Staging needs the office VPN" in product.hook("SessionStart", "next")
