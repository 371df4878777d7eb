"""Making a virtual environment with nothing but the standard library, also where Python is externally managed."""

import importlib.util
import subprocess
import sys
import urllib.request
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LOCK = ROOT / "constraints.txt"
_STANDALONE_PIP = "https://bootstrap.pypa.io/pip/pip.pyz"


def executable(environment: Path, name: str) -> Path:
    return environment / "Scripts" / f"{name}.exe" if sys.platform == "win32" else environment / "bin" / name


def install(environment: Path, *requirements: str) -> None:
    """Create the environment if need be, and install into it."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("th-memory needs Python 3.11 or newer; run this script with one.")
    if not executable(environment, "python").exists():
        venv.create(environment, clear=True, symlinks=sys.platform != "win32")
    # An older wheel is better than a newer release that would need a compiler.
    options = ("--quiet", "--disable-pip-version-check", "--prefer-binary")
    if subprocess.run([*_pip(environment), "install", *options, *requirements]).returncode:
        sys.exit(f"Installing into {environment} failed; pip's message is above.")


def _pip(environment: Path) -> list[str]:
    """Debian and Ubuntu ship Python without `ensurepip`, and sometimes without pip."""
    python = str(executable(environment, "python"))
    for probe in (["pip", "--version"], ["ensurepip"]):
        if subprocess.run([python, "-m", *probe], capture_output=True).returncode == 0:
            return [python, "-m", "pip"]
    if importlib.util.find_spec("pip"):
        borrowed = [sys.executable, "-m", "pip", "--python", python]
        if subprocess.run([*borrowed, "--version"], capture_output=True).returncode == 0:
            return borrowed
    try:
        return [python, urllib.request.urlretrieve(_STANDALONE_PIP, str(environment / "pip.pyz"))[0]]
    except OSError as error:
        sys.exit(f"This Python has no pip, and fetching one failed ({error}); install your system's python3-venv.")
