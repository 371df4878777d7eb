import json
import os
import shutil
import subprocess
import sys
import sysconfig

import pytest

# This package does not depend on the server. Where that is not installed beside it, `setup` finds this one where pipx
# would have put it. tests-integration/hosts and tests-integration use the real one.
STAND_IN_SERVER = f"""#!{sys.executable}
import json, sys
for request in map(json.loads, sys.stdin):
    if "id" in request:
        print(json.dumps({{"id": request["id"], "result": {{"tools": [{{"name": "recall"}}]}}}}), flush=True)
"""


class User:
    """Someone with an awkward home folder, and no coding host on the PATH."""

    def __init__(self, home):
        self.home = home
        self.scripts = sysconfig.get_path("scripts")

    def run(self, *arguments, code=0, answers=""):
        argv = [shutil.which("th-memory", path=self.scripts), *map(str, arguments)]
        env = {**os.environ, "PATH": str(self.home / "bin"), "PYTHONUTF8": "1"}
        done = subprocess.run(argv, input=answers, capture_output=True, encoding="utf-8", env=env)
        assert code in (None, done.returncode), done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done.stdout + done.stderr

    def result(self, *arguments, code=0):
        return json.JSONDecoder().raw_decode(self.run(*arguments, "--json", code=code))[0]["result"]

    def write(self, name, content):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            content
            if isinstance(content, bytes)
            else (content if isinstance(content, str) else json.dumps(content, indent=2)).encode()
        )
        return path

    def read(self, name):
        return json.loads((self.home / name).read_bytes())

    def files(self, *, backups=False):
        """The content of everything in the home but the store and the stand-in."""
        paths = (path for path in self.home.rglob("*") if path.is_file() and (path.suffix == ".bak") == backups)
        named = {path.relative_to(self.home).as_posix(): path for path in paths}
        return {
            name: path.read_bytes()
            for name, path in named.items()
            if not name.startswith((".local", "data", "Library", "AppData"))
        }


@pytest.fixture
def user(home, monkeypatch, tmp_path_factory):
    folder = home / "ผู้ใช้ ทดสอบ (dev)"
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("MEMORY_DB_PATH", str(folder / "data/memory.db"))
    # Shared, so that only one test waits for the server's first start.
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
    user = User(folder)
    user.write(f".local/bin/th-memory-mcp{'.exe' if os.name == 'nt' else ''}", STAND_IN_SERVER).chmod(0o755)
    return user
