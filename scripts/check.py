"""Run lint, types and all tests through tox, which it installs in `.venv-tox`. Arguments go to tox."""

import subprocess
import sys

from environments import LOCK, ROOT, executable, install

if __name__ == "__main__":
    environment = ROOT / ".venv-tox"
    install(environment, "--constraint", str(LOCK), "tox", "tox-uv")
    sys.exit(subprocess.run([executable(environment, "tox"), *sys.argv[1:]], cwd=ROOT).returncode)
