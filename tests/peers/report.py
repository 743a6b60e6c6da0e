"""Prints compare.py's results as Markdown tables, and draws them.

report.py [--results FILE] [--chart FILE.svg] [--details]
"""

import argparse
import json
import math
import statistics
from dataclasses import asdict, dataclass
from pathlib import Path

RESULTS = Path(__file__).resolve().parents[2] / "target/benchmark.json"


@dataclass
class Row:
    name: str
    ours: float
    theirs: float | None
    peer: str = ""
    share: float | None = None  # of the multiply-add peak; saving multiplications can take it past 1
    unseen: bool = False  # not one of the built-in networks


@dataclass
class Section:
    title: str
    unit: str
    rows: list[Row]
    beside_peer: bool = True

    def ratio(self, row: Row) -> float | None:
        """Above 1, picnn is ahead."""
        if row.theirs is None:
            return None
        return row.ours / row.theirs if self.unit.endswith("/s") else row.theirs / row.ours

    def ratios(self, unseen: bool) -> list[float]:
        return [ratio for row in self.rows if row.unseen == unseen and (ratio := self.ratio(row))]


def read(path: Path) -> dict[str, Section]:
    return {
        name: Section(**fields | {"rows": [Row(**row) for row in fields["rows"]]})
        for name, fields in json.loads(path.read_text()).items()
    }


def keep(path: Path, name: str, section: Section) -> None:
    sections = (read(path) if path.exists() else {}) | {name: section}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({name: asdict(section) for name, section in sections.items()}, indent=1))


def figure(value: float | None) -> str:
    """To three significant digits."""
    if not value:
        return ""
    places = 2 - math.floor(math.log10(value))
    return f"{round(value, places):,.{max(places, 0)}f}"


def markdown(heads: list[str], rows: list[list[str]]) -> str:
    """A table, without its empty columns."""
    used = [column for column in range(len(heads)) if any(row[column] for row in rows)]
    lines = [f"| {' | '.join(row[column] for column in used)} |\n" for row in [heads, *rows]]
    return "".join([lines[0], "|---" * len(used) + "|\n", *lines[1:]])


def table(section: Section) -> str:
    heads = [section.title, f"picnn, {section.unit}", "Beside", "", "Ratio", "Share of peak"]
    rows = [
        [row.name, figure(row.ours), figure(row.theirs), row.peer, figure(section.ratio(row))]
        + [f"{row.share:.0%}" if row.share else ""]
        for row in section.rows
    ]
    return markdown(heads, rows)


def summary(sections: list[Section]) -> str:
    def cells(ratios: list[float]) -> list[str]:
        return [figure(statistics.geometric_mean(ratios)), figure(min(ratios))] if ratios else ["", ""]

    heads = ["Times the fastest peer's speed", "Geometric mean", "Worst", "Other networks: mean", "Worst"]
    return markdown(heads, [[s.title, *cells(s.ratios(False)), *cells(s.ratios(True))] for s in sections])


def chart(sections: list[Section]) -> str:
    """A line for each section, on a logarithmic scale: a dot for each network, and a bar at their mean."""
    left, width, top, pitch = 290, 480, 50, 22
    every = [ratio for section in sections for unseen in (False, True) for ratio in section.ratios(unseen)]
    low, high = math.floor(math.log2(min(*every, 1))), math.ceil(math.log2(max(*every, 2)))
    bottom = top + pitch * len(sections)

    def x(ratio: float) -> int:
        return round(left + width * (math.log2(ratio) - low) / (high - low))

    def text(at: int, y: int, anchor: str, words: str) -> str:
        return f'<text x="{at}" y="{y}" text-anchor="{anchor}">{words}</text>'

    key = "Times the fastest peer's speed: ● a built-in network, ○ another, ▮ the geometric mean"
    marks = ['<rect width="100%" height="100%" fill="white"/>', text(left + width, 18, "end", key)]
    for ratio in (2.0**power for power in range(low, high + 1)):
        marks.append(
            f'<path d="M{x(ratio)} {top - 4}V{bottom}" stroke="{"#222" if ratio == 1 else "#ddd"}"/>'
        )
        marks.append(text(x(ratio), top - 10, "middle", f"{ratio:g}x"))
    for index, section in enumerate(sections):
        y = top + pitch * index + pitch // 2
        mean = statistics.geometric_mean(section.ratios(False) + section.ratios(True))
        marks.append(text(left - 14, y + 4, "end", section.title))
        for unseen, fill in [(True, "white"), (False, "#1f6fb5")]:
            dot = f'cy="{y}" r="3.5" fill="{fill}" stroke="#1f6fb5"'
            marks += [f'<circle cx="{x(ratio)}" {dot}/>' for ratio in section.ratios(unseen)]
        marks.append(f'<path d="M{x(mean)} {y - 8}v16" stroke="#d9480f" stroke-width="3"/>')
    frame = f'viewBox="0 0 {left + width + 24} {bottom + 10}" font-family="sans-serif" font-size="12"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', *marks, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--results", type=Path, default=RESULTS, help="default: %(default)s")
    parser.add_argument("--chart", type=Path, help="where to draw the ratios")
    parser.add_argument("--details", action="store_true", help="also print each section's table")
    args = parser.parse_args()
    sections = list(read(args.results).values())
    compared = [section for section in sections if section.beside_peer and section.ratios(False)]
    print(summary(compared), *(map(table, sections) if args.details else []), sep="\n")
    if args.chart:
        args.chart.write_text(chart(compared))


if __name__ == "__main__":
    main()
