"""The driver keeps the product away from the settings of whoever runs the tests or the benchmarks."""

import json
import os

from driver import Product


def test_a_program_gets_the_throwaway_home_and_none_of_the_callers_settings(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE", "APPDATA", "XDG_DATA_HOME", "CLAUDE_CONFIG_DIR", "MEMORY_PROJECT", "ANY_OTHER"):
        monkeypatch.setenv(name, str(tmp_path / "callers-own"))
    monkeypatch.setenv("PATH", str(tmp_path / "callers-own"), prepend=os.pathsep)
    report = "import json, os; print(json.dumps([os.path.expanduser('~'), dict(os.environ)]))"
    with Product(tmp_path / "throwaway") as product:
        home, env = json.loads(product.output("python", "-c", report))
    assert home == str(tmp_path / "throwaway")
    assert [name for name, value in env.items() if "callers-own" in value] == []
