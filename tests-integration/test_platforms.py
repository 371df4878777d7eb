"""What differs on systems that these tests do not run on, with that one difference staged."""

import importlib
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

SCRIPTS = Path(__file__).resolve().parent.parent / "scripts"


def cli_after(product, staging, *arguments):
    code = f"import sys; {staging}; from th_memory_cli.main import main; main()"
    done = product.run("python", "-c", code, *arguments)
    return done.returncode, (done.stdout + done.stderr).decode()


def test_all_but_sync_works_without_the_libraries_that_windows_on_arm_lacks(product):
    missing = "sys.modules.update(pycrdt=None, pyrage=None)"
    backup = product.result("backup")["path"]
    assert cli_after(product, missing, "restore", backup)[0] == 0
    assert "is sound" in cli_after(product, missing, "doctor")[1]
    code, said = cli_after(product, missing, "sync", "init", product.home / "mirror")
    assert (code, said.startswith("error: sync needs pycrdt, which has no build for Windows on Arm")) == (1, True)


def test_doctor_warns_of_a_store_inside_the_microsoft_stores_python(product):
    packaged = r"sys.base_prefix = r'C:\Program Files\WindowsApps\PythonSoftwareFoundation.Python.3.13'"
    store = product.home / "AppData/Local/th-memory/memory.db"
    assert "Microsoft Store" in cli_after(product, packaged, "doctor", "--db", store)[1]


@pytest.fixture
def quickstart(home, monkeypatch):
    """The script as on Windows."""
    monkeypatch.syspath_prepend(SCRIPTS)
    script = importlib.import_module("quickstart")
    for module in (script, sys.modules["environments"]):
        monkeypatch.setattr(module, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(script, "ENVIRONMENT", home / "ผู้ใช้" / "lib")
    monkeypatch.setattr(script, "COMMAND_FOLDER", home / "bin")
    (script.ENVIRONMENT / "Scripts").mkdir(parents=True)
    return script


def test_a_second_quickstart_knows_its_own_launchers(quickstart, capsys):
    folder = quickstart.ENVIRONMENT / "Scripts"
    for installed_at in ("Monday", "Tuesday"):
        for name in quickstart.COMMANDS:
            (folder / f"{name}.exe").write_bytes(f'MZ#!"{folder / "python.exe"}"\nPK{installed_at}'.encode())
        quickstart.link_commands()
    assert "another installation" not in capsys.readouterr().out

    foreign = quickstart.COMMAND_FOLDER / "th-memory.exe"
    foreign.write_bytes(b"MZ#!C:\\pipx\\python.exe\nPK")
    quickstart.link_commands()
    assert capsys.readouterr().out.count("another installation") == 1
    assert b"pipx" in foreign.read_bytes()


def test_no_pattern_repeats_a_group_possessively():
    """Before 3.11.5, as in Debian 12, Python matches `(?:x)*+` wrongly. `(?>(?:x)*)` means the same."""
    sources = list(Path(__file__).parents[1].glob("packages/*/src/**/*.py"))
    possessive = re.compile(r"(?<!\\)\)(?:[*+?]|\{+[\d,]+\}+)\+")
    assert sources
    assert [path.name for path in sources if possessive.search(path.read_text(encoding="utf-8"))] == []
