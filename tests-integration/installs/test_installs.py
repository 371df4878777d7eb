"""The ways in that the README offers, each in an empty home. They need dist/ and a package index."""

import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def pipx_install(product, *arguments):
    product.output(sys.executable, "-m", "pipx", "install", *arguments)


def test_each_package_works_alone_and_they_work_together(product, home):
    def install(name):
        # By file, so that our own name is never looked up in an index.
        (wheel,) = (ROOT / "dist").glob(f"th_memory_{name}-*.whl")
        pipx_install(product, wheel, f"--pip-args=--find-links={ROOT / 'dist'}")

    install("hooks")
    product.hook("UserPromptSubmit", "first", prompt="Remember that I prefer pnpm")
    assert "I prefer pnpm" in product.hook("SessionStart", "next", source="startup")
    install("cli")
    assert "I prefer pnpm" in product.cli("recall", "package manager")
    install("mcp")
    product.cli("setup", "claude", "opencode", "--yes")
    assert "th-memory-mcp" in (home / ".claude.json").read_text(encoding="utf-8")
    assert (home / ".config/opencode/plugins/th-memory.ts").exists()
    assert "16 tools" in product.cli("doctor")


@pytest.mark.parametrize("source", [ROOT, f"git+{ROOT.as_uri()}"], ids=["path", "git"])
def test_the_bundle_installs_every_executable(product, source):
    pipx_install(product, source)
    product.cli("remember", "The codename is marmot")
    assert "marmot" in product.hook("SessionStart", "next", source="startup")
    assert product.output("th-memory-mcp", "--version").startswith("th-memory-mcp ")


def test_the_quickstart_wires_nothing_unasked_and_removes_itself(product, home):
    (home / ".claude").mkdir()
    shown = product.output(sys.executable, ROOT / "scripts/quickstart.py")
    assert shown.count("= pnpm") == shown.count("] (FACT/active) Back up the database") == 2
    assert list((home / ".claude").iterdir()) == []
    assert "memories: 0" in product.cli("stats")
    product.cli("setup", "--yes")
    (recording,) = home.rglob("th-memory/server-*")
    product.output(sys.executable, ROOT / "scripts/quickstart.py", "--remove")
    assert not recording.parent.exists()
    assert list((home / ".local/bin").iterdir()) == []
    assert not (home / ".claude/settings.json").exists()
