"""The command that says where work stopped."""

from th_memory_cli import options
from th_memory_cli.invocation import Invocation, command


@command()
@options.project_id
def handoff(run: Invocation, /, project_id: str | None) -> None:
    """Show where the last conversation that edited files stopped."""
    note = run.memory.handoff(project_id=project_id)
    run.emit(note, None if note else "no hand-off: the log has no conversation that edited a file in this project")
