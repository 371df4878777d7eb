"""`python -m wine [PYTEST ARGUMENTS]`: prepare the Windows in $WINDOWS_FOLDER, then run pytest in it."""

import os
import shutil
import signal
import sys
from pathlib import Path

from wine.installing import ROOT, install
from wine.prefix import Prefix

TOOLS = {
    "wine": "Wine (on Debian, the packages wine and wine64)",
    "wineserver": "Wine's server (on Debian, the package wine)",
    "x86_64-w64-mingw32-ld": "a linker for Windows (on Debian, the package binutils-mingw-w64-x86-64)",
    "git": "git",
    "micromamba": "micromamba, to install conda-forge's Python for Windows",
}
RUN_TIMEOUT_S = 3600
TEST_TIMEOUT_S = 300

if missing := [what for tool, what in TOOLS.items() if not shutil.which(tool)]:
    sys.exit("\n  ".join(["The Windows tests run on x86-64 Linux, and need:", *missing]))

# So that being ended, too, ends the prefix's server.
for ending in (signal.SIGTERM, signal.SIGHUP):
    signal.signal(ending, lambda number, _: sys.exit(128 + number))

settings = {
    "testpaths": "packages tests-integration/windows",
    "faulthandler_timeout": TEST_TIMEOUT_S,
    "faulthandler_exit_on_timeout": "true",
}
prefix = Prefix(Path(os.environ["WINDOWS_FOLDER"]).resolve())
with prefix.running():
    # -X utf8 is for pytest's report alone: the programs that it starts keep the code page, as a user's would.
    pytest = ["-X", "utf8", "-m", "pytest", "-q", "-n", "auto"]
    pytest += ["--ignore-glob=*test_semantic.py"]  # Importing NumPy calls a C function that Wine 8 lacks.
    pytest += [f"--override-ini={name}={value}" for name, value in settings.items()]
    sys.exit(prefix.run(install(prefix), *pytest, *sys.argv[1:], cwd=ROOT, timeout_s=RUN_TIMEOUT_S))
