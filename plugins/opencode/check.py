"""Type-check the plugin, and test it under Node and Bun against the installed `th-memory-hook`."""

import shutil
import subprocess
import sys
from pathlib import Path

npm = shutil.which("npm")
if not npm:
    print("SKIPPED: the OpenCode plugin was not checked, because that needs Node and npm on the PATH.")
    sys.exit(0)
if not Path(__file__).with_name("th-memory.ts").is_symlink():
    print("SKIPPED: the OpenCode plugin was not checked, because this checkout has no symbolic links.")
    sys.exit(0)
for arguments in (["install", "--no-audit", "--no-fund"], ["test"]):
    if code := subprocess.call([npm, *arguments], cwd=Path(__file__).parent):
        sys.exit(code)
