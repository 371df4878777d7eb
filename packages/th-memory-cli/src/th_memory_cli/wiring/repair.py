"""`python -m th_memory_cli.wiring.repair HOST STORE`: what the hook runs once after an upgrade.

It brings our own entries up to date, and prints what the user must be told.
"""

import os
import sys
from collections.abc import Iterator

from th_memory_cli.wiring import inspection, plan, programs
from th_memory_core import settings
from th_memory_core.text.cleaning import one_line
from th_memory_hooks import hosts
from th_memory_hooks.hosts import Host


def repair(host: Host, store_path: str) -> Iterator[str]:
    before = inspection.inspect(host)
    stores = {os.path.realpath(settings.store_path(programs.store_in(argv))) for argv in before.hooks}
    if os.path.realpath(store_path) not in stores:  # These entries are not what started the hook.
        return
    run_setup = inspection.setup_advice(host)
    changes = plan.to_repair(host)
    for change in changes:
        if change.is_pending:
            plan.apply(change)
        if change.refusal:
            yield f"th-memory could not update {change.path}, because {change.refusal}; correct that and {run_setup}"
    missing = inspection.inspect(host).missing_events
    if any(change.is_pending for change in changes):
        advice = host.advice if missing != before.missing_events else ""
        yield f"th-memory has updated its own entries in {host.title}, which reads them at its next start. {advice}"
    if missing and not any(change.refusal for change in changes):
        yield f"th-memory has no hook for {', '.join(missing)} in {host.title}; unless you want that, {run_setup}"


if __name__ == "__main__":
    name, path = sys.argv[1:]
    sys.stdout.buffer.write("\n".join(map(one_line, repair(hosts.load(name), path))).encode(errors="replace"))
