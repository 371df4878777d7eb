"""`python -m rig [PYTEST ARGUMENTS]`: install the hosts into $HOSTS_FOLDER, then test in a loopback-only namespace."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from rig.hosts import HOSTS, NODE


def install(folder, package):
    name, _, version = package.rpartition("@")
    manifest = folder / "node_modules" / name / "package.json"
    if manifest.exists() and json.loads(manifest.read_bytes())["version"] == version:
        return
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "package.json").write_text(json.dumps({"private": True, "allowScripts": {name: True}}))
    subprocess.run(["npm", "install", "--no-audit", "--no-fund", package], cwd=folder, check=True)


if missing := [tool for tool in ("npm", "git", "unshare", "ip") if not shutil.which(tool)]:
    sys.exit(f"The real-host tests run on Linux and need {', '.join(missing)}.")

for name, package in {"node": NODE, **{host.name: host.package for host in HOSTS.values()}}.items():
    install(Path(os.environ["HOSTS_FOLDER"], name), package)

pytest = [sys.executable, "-m", "pytest", *sys.argv[1:]]
namespace = ["unshare", "-n" if os.geteuid() == 0 else "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
os.execvp("unshare", namespace + pytest)
