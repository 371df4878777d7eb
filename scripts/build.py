"""Build an sdist of each package, and a wheel from that sdist, into dist/. Run it through `tox -e release`."""

import shutil
import subprocess
import sys

from environments import ROOT

if __name__ == "__main__":
    dist = ROOT / "dist"
    shutil.rmtree(dist, ignore_errors=True)
    for package in sorted((ROOT / "packages").iterdir()):
        subprocess.run(
            [sys.executable, "-m", "build", "--outdir", dist, package], check=True, stdout=subprocess.DEVNULL
        )
    subprocess.run([sys.executable, "-m", "twine", "check", "--strict", *dist.iterdir()], check=True)
