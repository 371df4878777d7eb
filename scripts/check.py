"""Run lint, types and all tests through tox, which it installs in `.venv-tox`. Arguments go to tox."""

import subprocess
import sys

from environments import ROOT, executable, install

if __name__ == "__main__":
    environment = ROOT / ".venv-tox"
    install(environment, "tox>=4.30,<5", "tox-uv>=1.28,<2")
    sys.exit(subprocess.run([executable(environment, "tox"), *sys.argv[1:]], cwd=ROOT).returncode)
