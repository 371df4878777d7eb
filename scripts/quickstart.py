"""Install th-memory for this user, show it working on a scratch store, and offer to wire it into coding hosts."""

import argparse
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from environments import ROOT, executable, install

COMMANDS = ("th-memory", "th-memory-mcp", "th-memory-hook")
ENVIRONMENT = Path.home() / ".local" / "lib" / "th-memory"
COMMAND_FOLDER = Path.home() / ".local" / "bin"
DEMONSTRATION = (
    [
        ("remember", {"category": "coding_pref", "key": "package_manager", "value": "pnpm"}),
        ("remember", {"content": "Back up the database before every migration"}),
    ],
    [("recall", {"topic": "which package manager do I prefer?"}), ("recall", {"topic": "ต้องสำรองฐานข้อมูลตอนไหน"})],
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--semantic", action="store_true", help="also install what `th-memory semantic on` needs")
    parser.add_argument("--remove", action="store_true", help="unwire the hosts and uninstall; memories stay")
    options = parser.parse_args()
    sys.stdout.reconfigure(encoding="utf-8", line_buffering=True)  # type: ignore[union-attr]
    if options.remove:
        remove()
        return
    if options.semantic and sys.version_info >= (3, 15):
        print("Semantic search needs onnxruntime, which may have no wheel for this Python. If pip fails, use 3.14.")
    if sys.platform == "linux" and platform.libc_ver()[0] != "glibc":
        print("One dependency, pyrage, has no wheel for a Linux without glibc, so pip will need Rust to build it.")
    print(f"Installing into {ENVIRONMENT} ...")
    install(ENVIRONMENT, f"{ROOT}[semantic]" if options.semantic else str(ROOT))
    link_commands()
    with tempfile.TemporaryDirectory() as scratch:
        for title, calls in zip(
            ("One server process", "Another, on the same scratch store"), DEMONSTRATION, strict=True
        ):
            print(f"\n{title}:")
            demonstrate(Path(scratch), calls)
    offer_setup()


def link_commands() -> None:
    COMMAND_FOLDER.mkdir(parents=True, exist_ok=True)
    for name in COMMANDS:
        target = executable(ENVIRONMENT, name)
        link = COMMAND_FOLDER / target.name
        if is_ours(link):
            continue
        if os.path.lexists(link):
            print(f"{link} belongs to another installation and was left alone; this one is {target}")
        elif sys.platform == "win32":
            shutil.copy2(target, link)
        else:
            link.symlink_to(target)
    found = shutil.which(COMMANDS[0])
    if not found or not is_ours(Path(found)):
        print(f"To run `th-memory` by name, put {COMMAND_FOLDER} first on your PATH.")


def is_ours(command: Path) -> bool:
    """A launcher names its Python. On Windows its other bytes differ with each install, and an old one still works."""
    python = os.fsencode(executable(ENVIRONMENT, "python"))
    return command.is_file() and python.lower() in command.read_bytes().lower()


def demonstrate(scratch: Path, calls: list[tuple[str, dict[str, str]]]) -> None:
    argv: list[str | Path] = [executable(ENVIRONMENT, "th-memory-mcp"), "--db", scratch / "memory.db"]
    with subprocess.Popen(argv, cwd=scratch, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as server:

        def send(**message: object) -> None:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

        assert server.stdout
        client = {"name": "quickstart", "version": "1"}
        send(
            id=0,
            method="initialize",
            params={"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client},
        )
        if not server.stdout.readline():
            sys.exit("The server did not start; its message is above.")
        send(method="notifications/initialized")
        for number, (tool, arguments) in enumerate(calls, start=1):
            send(id=number, method="tools/call", params={"name": tool, "arguments": arguments})
            reply = json.loads(server.stdout.readline())["result"]["content"][0]["text"]
            memories = [line for line in reply.splitlines() if line.startswith("[")]
            if not memories:
                sys.exit(f"{tool} gave no memory: {reply}")
            print(f"  {tool} {json.dumps(arguments, ensure_ascii=False)}", *memories, sep="\n    ")


def offer_setup() -> None:
    if not sys.stdin.isatty():
        print("\nInstalled. Run `th-memory setup` to wire it into your coding hosts.")
        return
    print("\nInstalled. Looking for coding hosts; nothing changes unless you agree.")
    subprocess.run([executable(ENVIRONMENT, "th-memory"), "setup"])


def remove() -> None:
    cli = executable(ENVIRONMENT, "th-memory")
    if not cli.exists():
        sys.exit(f"Nothing is installed in {ENVIRONMENT}.")
    if subprocess.run([cli, "setup", "--remove", "--yes"]).returncode:
        sys.exit("A host still points at this installation, so it was kept. Fix what is reported above and try again.")
    where = "from th_memory_core.settings import store_path; print(store_path())"
    store = subprocess.check_output([executable(ENVIRONMENT, "python"), "-X", "utf8", "-c", where], encoding="utf-8")
    # An installation of 0.1.0 has no recording, so this may fail.
    discard = "from th_memory_mcp.recording import discard; discard()"
    subprocess.run([executable(ENVIRONMENT, "python"), "-c", discard], stderr=subprocess.DEVNULL)
    for link in (COMMAND_FOLDER / executable(ENVIRONMENT, name).name for name in COMMANDS):
        if is_ours(link):
            link.unlink()
    shutil.rmtree(ENVIRONMENT)
    print(f"Uninstalled. Your memories were kept, in {store.strip()}")


if __name__ == "__main__":
    main()
