import pytest

from th_memory_core import InvalidInputError, Memory
from th_memory_core.hosts import HOSTS


def test_a_briefing_for_an_unknown_host_is_refused_with_the_known_ones(home):
    with Memory(home / "memory.db") as memory:
        with pytest.raises(InvalidInputError, match="one of claude, codex, copilot, cursor, gemini, opencode, qwen"):
            memory.briefing(host="copilt")
        assert memory.briefing(host="Copilot") == memory.briefing(host="") == memory.briefing()


@pytest.mark.parametrize(
    ("name", "variable", "usual", "moved"),
    [("codex", "CODEX_HOME", ".codex", "elsewhere"), ("gemini", "GEMINI_CLI_HOME", ".gemini", "elsewhere/.gemini")],
)
def test_a_variable_moves_a_hosts_folder_or_the_one_above(home, monkeypatch, name, variable, usual, moved):
    assert HOSTS[name].folder == str(home / usual)
    monkeypatch.setenv(variable, "~/elsewhere")
    assert HOSTS[name].folder == str(home / moved)
