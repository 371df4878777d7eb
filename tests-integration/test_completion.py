"""What Tab offers."""

import shutil
import subprocess

import pytest


def offered(product, line):
    """Ask as bash does. A path is left to the shell."""
    asking = {"_TH_MEMORY_COMPLETE": "bash_complete", "COMP_WORDS": f"th-memory {line}"}
    reply = product.cli(env=asking | {"COMP_CWORD": str(line.count(" ") + 1), "MEMORY_DEBUG": "on"})
    return [item.removeprefix("plain,") for item in reply.split()]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("rec", ["recall", "recent"]),
        ("--version --db x.db su", []),
        ("setup claude co", ["codex", "copilot"]),
        ("briefing --host g", ["gemini"]),
        ("reflect --with cl", ["claude"]),
        ("recall --as", ["--as-of"]),
        ("remember --type PR", ["profile", "preference", "procedure"]),
        ("remember --category cod", ["coding_pref"]),
        ("remember --scope ", ["global", "project"]),
        ("forget --type p", ["preference"]),
        ("list --status s", ["stale", "superseded"]),
        ("update 1 --status ", ["active", "archived"]),
        ("link 1 2 --relation sup", ["supports", "supersedes"]),
        ("--db ", ["file,"]),
        ("import --file ru", ["file,ru"]),
        ("restore ", ["file,"]),
        ("sync init ", ["file,"]),
        ("sync init x --key-file ", ["file,"]),
        ("show ", []),
    ],
)
def test_commands_and_values_complete_without_a_store(product, line, words):
    assert sorted(offered(product, line)) == sorted(words)
    assert not product.db.parent.exists()


@pytest.mark.skipif(not shutil.which("fish"), reason="needs fish, the one shell that completes without a terminal")
def test_a_real_shell_takes_the_script(product):
    (product.project / "rules.md").touch()
    script = "_TH_MEMORY_COMPLETE=fish_source th-memory | source; complete -C 'th-memory import --file ru'"
    done = subprocess.run(
        [shutil.which("fish"), "-c", script], cwd=product.project, env=product.env, capture_output=True
    )
    assert done.stdout.split() == [b"rules.md"]
