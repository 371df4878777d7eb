"""Measure an installed th-memory through its executables. Exit 1 if a group fails or a target is missed."""

import argparse
import json
import os
import platform
import re
import shutil
import sys
from collections.abc import Callable
from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests-integration"))
import chart
import targets
from conversations import conversations
from decisions import changes, conflicts, extraction, injection, lessons, outdated, talk
from driver import ProductError
from everything import everything, page
from peer import peer
from recall import ablation, planted, recall, semantic
from report import Setup, Table
from sandbox import Sandbox
from speed import projects, speed
from suites import SHIPPED, BenchmarkError, SkippedError, Suites
from syncing import sync

_QUALITY = (recall, semantic, ablation, planted, conflicts, extraction, talk, changes, injection, lessons, outdated)
_GROUPS: dict[str, Callable[[Setup], Table]] = {
    group.__name__: group for group in (*_QUALITY, everything, speed, projects, conversations, sync, peer)
}
_PROGRAMS = ("th-memory", "th-memory-mcp", "th-memory-hook", "python")


def _sizes(text: str) -> tuple[int, ...]:
    if not all(part.isdecimal() and int(part) >= 100 for part in text.split(",")):
        raise argparse.ArgumentTypeError("give numbers of at least 100, separated by commas, such as 1000,10000")
    return tuple(sorted({int(part) for part in text.split(",")}))


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"not a regular expression ({error})") from None


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="groups:\n" + "\n".join(f"  {name:15}{group.__doc__}" for name, group in _GROUPS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("bin_dir", type=Path, metavar="BIN", help="the bin folder of a virtual environment that has th-memory")
    add("groups", nargs="*", metavar="GROUP", help="what to measure (default: all groups)")
    add("--suites", type=Path, action="append", metavar="DIR", help="use this folder's suites; may be repeated")
    sizes = "store sizes (default: 10000,100000, and for `everything` 1000,100000)"
    add("--sizes", type=_sizes, default=(), metavar="N,N", help=sizes)
    add("--rows", type=_pattern, default="", metavar="REGEX", help="for `everything`: only the rows that match")
    add("--keep", type=Path, metavar="DIR", help="for `everything`: keep its filled stores here, or use those kept")
    add("--page", type=Path, metavar="FILE", help="for `everything`: write its table as a page, unless a row failed")
    add("--json", type=Path, metavar="FILE", help="save the results")
    add("--chart", type=Path, metavar="FILE", help="draw the results as SVG")
    options = parser.parse_intermixed_args()
    if unknown := [name for name in options.groups if name not in _GROUPS]:
        parser.error(f"no group {unknown[0]}; choose from {', '.join(_GROUPS)}")
    if options.page and (options.rows.pattern or "everything" not in (options.groups or _GROUPS)):
        parser.error("--page needs the group everything, without --rows")
    if absent := [program for program in _PROGRAMS if not shutil.which(program, path=options.bin_dir)]:
        parser.error(f"{options.bin_dir} has no {absent[0]}; install th-memory into that environment")
    for folder in [
        *(options.suites or []),
        *filter(None, [options.keep]),
        *(path.parent for path in (options.json, options.chart, options.page) if path),
    ]:
        if not folder.is_dir():
            parser.error(f"{folder} is not a folder")
    return options


def _conditions(bin_dir: Path) -> str:
    with Sandbox(bin_dir) as box:
        product, python = box.cli("--version").strip(), box.output("python", "--version").strip()
    return f"{product}, {python}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores, {date.today()}"


def main() -> int:
    options = _options()
    suites, keep = Suites(tuple(options.suites or SHIPPED.folders)), options.keep and options.keep.resolve()
    setup = Setup(options.bin_dir.resolve(), suites, options.sizes, options.rows, keep)
    results: dict[str, Any] = {"conditions": _conditions(setup.bin_dir), "tables": {}}
    print(results["conditions"], flush=True)

    tables: dict[str, Table] = {}
    failed = False
    for name in options.groups or _GROUPS:
        try:
            tables[name] = _GROUPS[name](setup)
        except SkippedError as reason:
            print(f"\nSkipped `{name}`: {reason}.", flush=True)
        except (BenchmarkError, ProductError) as error:
            failed = True
            print(f"\n`{name}` FAILED: {error}", flush=True)
        else:
            print(f"\n{tables[name].markdown()}", flush=True)
            failed |= bool(tables[name].problems)
            results["tables"][name] = asdict(tables[name])
            # Saved after each group, so that an interrupted run keeps what it measured.
            if options.json:
                options.json.write_text(json.dumps(results, indent=2) + "\n", encoding="utf-8")

    if judged := targets.judge(tables):
        print(f"\n{targets.markdown(judged)}")
    if options.page and "everything" in tables and not tables["everything"].problems:
        options.page.write_text(page(results["conditions"], tables["everything"]), encoding="utf-8")
    if options.chart:
        options.chart.write_text(chart.svg(results), encoding="utf-8")
    return int(failed or not all(target.met_by(value) for target, value in judged))


if __name__ == "__main__":
    sys.exit(main())
