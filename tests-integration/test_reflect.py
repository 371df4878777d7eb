"""`th-memory reflect` from the command line. Core's tests have the details."""

import os
import select
import shlex
import signal
import sys

import pytest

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

    told = product.cli("reflect", "--auto", "on", "--with", shlex.join([sys.executable, "-c", READER]))
    assert told.index("forbid non-interactive use") < told.index("reflection: automatic")
    assert "1 new memory" in product.cli("distill")
    assert product.result("stats")["reflection"]["lastRun"]["prompts"] == 1
    assert "Staging needs the office VPN" in product.hook("SessionStart", "next")


# It and a child in a session of its own hold the pipe open for as long as they live.
LINGERING = """import os, sys, time
pipe = open(sys.argv[1], "w")
if not os.fork():
    os.setsid()
    time.sleep(0.5)  # On a busy machine, reflect may not yet have told its watchdog of us.
    print(os.getcwd(), file=pipe, flush=True)
time.sleep(60)
"""


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGINT", "SIGKILL"])
def test_the_reader_and_its_children_end_with_reflect(product, name):
    product.hook("UserPromptSubmit", prompt="the staging box is only reachable over the office vpn")
    os.mkfifo(fifo := product.home / "alive")
    # What a shell in the background ignores, its children would too.
    handlers = {number: signal.signal(number, signal.SIG_DFL) for number in (signal.SIGINT, signal.SIGHUP)}
    reflect = product.start("reflect", "--apply", "--with", shlex.join([sys.executable, "-c", LINGERING, str(fifo)]))
    for number, handler in handlers.items():
        signal.signal(number, handler)
    with reflect, open(fifo, "rb", buffering=0) as pipe:
        assert b"th-memory-reflect-" in pipe.readline()
        reflect.send_signal(getattr(signal, name))
        assert select.select([pipe], [], [], 30)[0]
        assert pipe.read() == b""
    assert "1 to claude" in product.cli("reflect")
