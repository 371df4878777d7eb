"""Ctrl-C at the worst moment, while a command waits for a program that it started."""

import os
import subprocess

import pytest

# The signal can arrive between Popen's taking its lock and the `try` that would release it.
INTERRUPTED = """import sys
from th_memory_cli.main import main

word = sys.argv.pop()

def interrupt(frame, event, function):
    if event == "c_return" and function.__name__ == "acquire" and frame.f_globals["__name__"] == "subprocess":
        if word in frame.f_locals["self"].args:
            raise KeyboardInterrupt

sys.setprofile(interrupt)
main()
"""


@pytest.mark.skipif(os.name == "nt", reason="only POSIX's Popen has that lock")
@pytest.mark.parametrize(
    "words",
    [("reflect", "--apply", "--with", "sleep 60", "60"), ("sync", "init", "remote.git", "ls-remote")],
    ids=["reader", "git"],
)
def test_the_command_is_cancelled(product, words):
    product.hook("UserPromptSubmit", prompt="the staging box is only reachable over the office vpn")
    subprocess.run(["git", "init", "--quiet", "--bare", product.project / "remote.git"], env=product.env, check=True)
    argv = [product.executable("python"), "-c", INTERRUPTED, *words]
    done = subprocess.run(argv, cwd=product.project, env=product.env, capture_output=True, timeout=30)
    assert (done.returncode, done.stderr.split()[-2:]) == (1, [b"error:", b"cancelled"])
