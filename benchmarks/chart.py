"""Draw saved results as an SVG chart: recall on the left, read times on the right."""

import argparse
import json
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

from report import number

# Mid-tones on no background: each has a contrast of at least 3:1 on white and on near-black, the text 4:1.
_TEXT = "#747c86"
_COLOURS = {"th-memory": "#2f81f7", "with the model": "#1a9e77", "plain FTS5": "#8b929b", "server-memory": "#d9730d"}
_PANEL_WIDTH, _LABEL_WIDTH, _BAR_WIDTH = 450, 165, 225
_BAR_PITCH, _CLUSTER_GAP, _TOP = 14, 10, 34


@dataclass(frozen=True)
class _Panel:
    title: str
    clusters: dict[str, dict[str, float]]
    """Each cluster's label, and its bars by series."""
    full_scale: float | None = None


def _panels(results: dict[str, Any]) -> list[_Panel]:
    rows = {group: table["rows"] for group, table in results["tables"].items()}
    recall: dict[str, dict[str, float]] = {}
    for group, column, series in (
        ("semantic", "model", "with the model"),
        ("recall", "no model", "th-memory"),
        ("recall", "plain FTS5", "plain FTS5"),
    ):
        for suite, cells in rows.get(group, {}).items():
            if not suite.endswith("typos"):
                recall.setdefault(suite, {})[series] = cells[column]

    times: dict[str, dict[str, float]] = {}
    for row, cells in rows.get("peer", {}).items():
        series, size = row.split(" at ")
        times.setdefault(size, {})[series] = cells["read p95, ms"]
    # Where both groups timed th-memory, `speed` wins: it makes more calls.
    for row, series in (("read p95, ms", "th-memory"), ("plain FTS5 p95, ms", "plain FTS5")):
        for size, value in rows.get("speed", {}).get(row, {}).items():
            times.setdefault(size, {})[series] = value
    by_size = {f"{size} memories": times[size] for size in sorted(times, key=lambda size: int(size.replace(",", "")))}

    panels = [_Panel("Recall@5, % (higher is better)", recall, 100), _Panel("Read p95, ms (lower is better)", by_size)]
    return [panel for panel in panels if panel.clusters]


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{style and " " + style}>{escape(words)}</text>'


def _bar(x: float, y: float, width: float, series: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.1f}" height="11" rx="1.5" fill="{_COLOURS[series]}"/>'


def _draw(panel: _Panel, left: int) -> tuple[list[str], int]:
    """Return the panel's elements, and how far down they reach."""
    scale = _BAR_WIDTH / (panel.full_scale or max(max(bars.values()) for bars in panel.clusters.values()))
    elements = [_text(left + 8, 18, panel.title, 'font-size="14" font-weight="600"')]
    axis, y = left + _LABEL_WIDTH, _TOP
    for label, bars in panel.clusters.items():
        elements.append(_text(axis - 8, y + len(bars) * _BAR_PITCH / 2 + 3, label, 'text-anchor="end"'))
        for series in filter(bars.__contains__, _COLOURS):
            width = max(bars[series] * scale, 1)
            elements += [_bar(axis, y, width, series), _text(axis + width + 5, y + 10, number(bars[series]))]
            y += _BAR_PITCH
        y += _CLUSTER_GAP
    return elements, y


def svg(results: dict[str, Any]) -> str:
    if not (panels := _panels(results)):
        raise SystemExit("Nothing to draw: the chart needs one of the groups recall, semantic, speed and peer.")
    drawn = [_draw(panel, n * _PANEL_WIDTH) for n, panel in enumerate(panels)]
    elements = [element for panel_elements, _ in drawn for element in panel_elements]
    bottom = max(depth for _, depth in drawn)
    shown = {series for panel in panels for bars in panel.clusters.values() for series in bars}
    for n, series in enumerate(filter(shown.__contains__, _COLOURS)):
        elements += [_bar(8 + 130 * n, bottom + 4, 11, series), _text(24 + 130 * n, bottom + 14, series)]
    width, height = _PANEL_WIDTH * len(panels), bottom + 26
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'role="img" font-family="system-ui, sans-serif" font-size="12" fill="{_TEXT}">'
    )
    title = f"<title>{escape('; '.join(panel.title for panel in panels))}</title>"
    return "\n".join([opening, title, *elements, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="a file saved by run.py --json")
    parser.add_argument("chart", type=Path, help="the SVG file to write")
    options = parser.parse_args()
    options.chart.write_text(svg(json.loads(options.results.read_text(encoding="utf-8"))), encoding="utf-8")


if __name__ == "__main__":
    main()
