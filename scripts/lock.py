"""Check that constraints.txt pins what pyproject.toml asks for, or rewrite it. Run it through `tox -e lock`."""

import argparse
import difflib
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from environments import LOCK, ROOT

HEADING = """\
# The versions that the checks install, for every supported Python and platform. Users' installations ignore it.
# After editing pyproject.toml:  python3 scripts/check.py -e lock -- --write
# To take the newest versions:   python3 scripts/check.py -e lock -- --upgrade
"""
# That environment tries what users get today.
UNLOCKED_GROUP = "release"


def resolved(kept: str) -> str:
    """Return the pins, which differ from `kept` only where they must. No index is named, so any mirror serves them."""
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    groups = [f"--group={name}" for name in settings["dependency-groups"] if name != UNLOCKED_GROUP]
    oldest = settings["project"]["requires-python"].removeprefix(">=")
    with tempfile.TemporaryDirectory() as scratch:
        pins = Path(scratch, LOCK.name)
        pins.write_text(kept, encoding="utf-8")
        argv = [sys.executable, "-m", "uv", "pip", "compile", "pyproject.toml", "--all-extras", *groups, "--universal"]
        argv += [f"--python-version={oldest}", "--no-header", "--no-annotate", "--quiet", f"--output-file={pins}"]
        if subprocess.run(argv, cwd=ROOT).returncode:
            sys.exit("The dependencies could not be resolved; uv's message is above.")
        return HEADING + pins.read_text(encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="change only the pins that no longer fit")
    parser.add_argument("--upgrade", action="store_true", help="take the newest version of everything")
    options = parser.parse_args()
    old = LOCK.read_text(encoding="utf-8")
    new = resolved("" if options.upgrade else old)
    sys.stdout.writelines(difflib.unified_diff(old.splitlines(True), new.splitlines(True), LOCK.name, LOCK.name, n=0))
    if options.write or options.upgrade:
        LOCK.write_text(new, encoding="utf-8", newline="\n")
    elif new != old:
        sys.exit(f"{LOCK.name} is out of date; run `python3 scripts/check.py -e lock -- --write`")
    print(f"{LOCK.name} is current.")
