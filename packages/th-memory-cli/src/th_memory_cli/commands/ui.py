"""The command that starts the viewer."""

import click

from th_memory_cli.invocation import Invocation, command


@command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="0, the default, picks a free one.")
@click.option("--no-open", is_flag=True, help="Only print the address; open no browser.")
def ui(run: Invocation, /, port: int, no_open: bool) -> None:
    """See and fix the memories in a browser."""
    # Here, because `--help` imports every command's module.
    import threading
    import webbrowser

    from th_memory_cli.viewer.server import serve

    def announce(address: str) -> None:
        run.emit({"address": address}, address)
        click.echo("The viewer runs until you press Ctrl+C.", err=True)
        if not no_open:
            # Some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    # A store that cannot be opened fails the command, not the page, and its notices are not left for the exit.
    run.memory.browse(limit=1)
    run.close()
    run.memory.load_model_in_background()
    serve(run.memory, port, announce)
