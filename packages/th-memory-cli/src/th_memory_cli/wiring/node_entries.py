"""What the Node version left in a host's settings and among its plugins."""

import re
import shutil
from pathlib import Path

from th_memory_cli.wiring import entries, programs
from th_memory_cli.wiring.jsonc import KeyPath
from th_memory_cli.wiring.settings import Settings
from th_memory_hooks.hosts import Host

# The Node version's npm package as given to a runner, or its script in a clone or in node_modules. A mere folder of
# that name, as an argument of some other server, is neither.
_SERVER_ARGUMENT = re.compile(r"^th-memory-mcp(@[^/\\]*)?$|th-memory-mcp.*[/\\]index\.[cm]?[jt]s$")
_HOOK_SCRIPT = "claude-capture.mjs"
_PLUGIN = "learning-capture"


def places(settings: Settings, host: Host) -> list[KeyPath]:
    """Return the Node version's entries, and ours under another name, which would list every tool twice."""
    own = entries.own_server(settings, host)
    found = [
        place
        for place, argv in entries.servers(settings, host)
        if _is_server(argv) and ((place, argv) != own or programs.is_node_script(shutil.which(argv[0]) or argv[0]))
    ]
    found += [place for place, entry in entries.hooks(settings, host) if _HOOK_SCRIPT in entry["command"]]
    for key in ("plugin", "plugins") if host.plugin else ():
        listed = settings.get((key,))
        found += [
            (key, n) for n, plugin in enumerate(listed if isinstance(listed, list) else []) if _PLUGIN in str(plugin)
        ]
    return found


def plugin_files(host: Host) -> list[Path]:
    if not host.plugin:
        return []
    folder = Path(host.plugin).parent
    return [path for path in (folder / f"{_PLUGIN}.ts", folder / _PLUGIN / "index.ts") if path.is_file()]


def database(settings: Settings, place: KeyPath) -> str | None:
    """Return the file that an entry told its server to use."""
    paths = (settings.get((*place, key, "MEMORY_DB_PATH")) for key in ("env", "environment"))
    return next((path for path in paths if isinstance(path, str)), None)


def _is_server(argv: list[str]) -> bool:
    return programs.is_named(argv[0], programs.SERVER) or any(map(_SERVER_ARGUMENT.search, argv))
