"""Putting Python, the dependencies and our packages into the prefix. Each step is kept until its input changes."""

import hashlib
import io
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from importlib.resources import files
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
_PYTHON = "3.12"
# `pip download` judges markers by the system that it runs on, so it misses what only Windows needs.
_WINDOWS_ONLY = ("colorama", "pywin32", "tzdata")
_PIP_INSTALL = ("-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-index")


def install(prefix):
    """Return the Python that has our packages, in a virtual environment in the user's home."""
    environment = prefix.home / "venv"
    python = environment / "Scripts/python.exe"
    base = prefix.drive / f"Python{_PYTHON}"
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    requirements = [*project["project"]["dependencies"], *project["dependency-groups"]["test"], *_WINDOWS_ONLY]

    if _outdated(base, _PYTHON):
        print(f"Installing Python {_PYTHON} for Windows", flush=True)
        prefix.complete()
        _install_python(base)
        _note(base, _PYTHON)
    _install_git(prefix, base / "python.exe")
    if _outdated(environment, wanted := " ".join([_PYTHON, *requirements])):
        print("Installing the dependencies", flush=True)
        prefix.must_run(base / "python.exe", "-m", "venv", "--clear", prefix.path(environment))
        with tempfile.TemporaryDirectory() as folder:
            target = ["--platform", "win_amd64", "--python-version", _PYTHON, "--only-binary", ":all:"]
            _python("pip", "download", "--quiet", "--dest", folder, *target, *requirements)
            prefix.must_run(python, *_PIP_INSTALL, "--find-links", prefix.path(Path(folder)), *requirements)
        _note(environment, wanted)
    # Wine 8 ends a program that calls CopyFile2. Without it, `shutil` copies by itself.
    (environment / "Lib/site-packages/wine.pth").write_text("import _winapi; vars(_winapi).pop('CopyFile2', None)\n")
    with tempfile.TemporaryDirectory() as folder:
        for package in (ROOT / "packages").iterdir():
            _python("hatchling", "build", "--target", "wheel", "--directory", folder, cwd=package)
        wheels = sorted(Path(folder).iterdir())
        if _outdated(python.parent, built := hashlib.sha256(b"".join(map(Path.read_bytes, wheels))).hexdigest()):
            print("Installing our wheels", flush=True)
            prefix.must_run(python, *_PIP_INSTALL, "--force-reinstall", "--no-deps", *map(prefix.path, wheels))
            _note(python.parent, built)
    return python


def _install_python(target):
    shutil.rmtree(target, ignore_errors=True)
    with tempfile.TemporaryDirectory() as folder:
        unpacked = Path(folder, "python")
        create = ["micromamba", "create", "--quiet", "--yes", "--root-prefix", folder, "--prefix", unpacked]
        source = ["--platform", "win-64", "--override-channels", "--channel", "conda-forge"]
        subprocess.run([*create, *source, f"python={_PYTHON}"], check=True)
        # Laid out for Linux, with pip only. Wine would confuse it with `Lib`.
        shutil.rmtree(unpacked / "lib", ignore_errors=True)
        shutil.copytree(unpacked, target)


def _install_git(prefix, python):
    """Made as pip makes a script's .exe: distlib's launcher, a first line and a zip file."""
    with open(prefix.drive / "windows/system32/git.exe", "wb") as program:
        program.write(files("distlib").joinpath("t64.exe").read_bytes())
        program.write(f"#!{prefix.path(python)} -IS\n".encode())
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as body:
            body.write(Path(__file__).with_name("git.py"), "__main__.py")
        program.write(archive.getvalue())


def _python(*arguments, cwd=None):
    done = subprocess.run([sys.executable, "-m", *arguments], cwd=cwd, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)


def _outdated(folder, source):
    note = folder / "made-from.txt"
    if note.exists() and note.read_text() == source:
        return False
    note.unlink(missing_ok=True)
    return True


def _note(folder, source):
    (folder / "made-from.txt").write_text(source)
