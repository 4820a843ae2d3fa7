#!/usr/bin/env python3
"""Rewrites the tables and the chart of docs/performance.md from bench/results. It needs Matplotlib."""

import json
import re
from pathlib import Path

from matplotlib.figure import Figure

ROOT = Path(__file__).resolve().parent.parent
RESULTS = ROOT / "bench/results"
# The page shows the first of these that has results.
GPUS = ["h100", "h200"]


def load(name: str) -> dict[str, dict]:
    return {row["name"]: row for row in json.loads((RESULTS / f"{name}.json").read_text())["rows"]}


def figure(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def ratio(peer: float | None, own: float) -> str:
    if peer is None:
        return ""
    gain = peer / own
    return f"{gain:.{2 if gain < 1 else 1 if gain < 9.95 else 0}f}×"


def best(row: dict, key: str, *peers: str) -> float | None:
    # TF32 keeps 10 bits of each factor, so it does not compute the same thing.
    equals = [p for p in row["peers"] if "tf32" not in p["peer"].lower()]
    times = [p[key] for p in equals if key in p and (not peers or p["peer"].split()[0] in peers)]
    return min(times, default=None)


def table(header: list[str], lines: list[list[str]]) -> str:
    rule = ["---"] + ["--:"] * (len(header) - 1)
    return "".join(f"| {' | '.join(line)} |\n" for line in [header, rule, *lines])


def gpu_table(rows: dict[str, dict]) -> str:
    header = ["Row", "Copy", "voxcl", "CuPy or PyTorch", "gputools", "Gain", "voxcl, host", "Best peer, host", "Gain"]
    lines = []
    for name, row in rows.items():
        resident = [row["copy_ms"], row["resident_ms"], best(row, "resident_ms", "cupy", "torch")]
        resident.append(best(row, "resident_ms", "gputools"))
        host = [row["host_ms"], best(row, "host_ms")]
        gains = ratio(best(row, "resident_ms"), row["resident_ms"]), ratio(host[1], host[0])
        lines.append([f"`{name}`", *map(figure, resident), gains[0], *map(figure, host), gains[1]])
    return table(header, lines)


def cpu_table(pocl: dict[str, dict], go: dict[str, dict]) -> str:
    header = ["Row", "Shape", "Peer", "PoCL", "PoCL, host", "Gain", "Go", "Go, host", "Gain"]
    lines = []
    for name in pocl:
        peer = best(pocl[name], "host_ms")
        line = [f"`{name}`", pocl[name]["shape"].replace(",", "×"), figure(peer)]
        for row in (pocl[name], go[name]):
            line += [figure(row["resident_ms"]), figure(row["host_ms"]), ratio(peer, row["host_ms"])]
        lines.append(line)
    return table(header, lines)


def draw_chart(rows: dict[str, dict], device: str, path: Path) -> None:
    gains = {name: peer / row["resident_ms"] for name, row in rows.items() if (peer := best(row, "resident_ms"))}
    names = sorted(gains, key=gains.__getitem__)
    chart = Figure(figsize=(7.5, 0.9 + 0.23 * len(names)), dpi=110, layout="constrained")
    axes = chart.subplots()
    colours = ["#2a6fb0" if gains[name] >= 1 else "#c8553d" for name in names]
    bars = axes.barh(names, [gains[name] - 1 for name in names], left=1, color=colours)
    axes.bar_label(bars, [ratio(gains[name], 1) for name in names], padding=3, fontsize=8)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(xscale="log", xlim=(min(0.5, *gains.values()) / 1.4, max(gains.values()) * 1.6), ymargin=0.01)
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.set_xlabel(f"The fastest peer's time over voxcl's, with the data on an {device}")
    axes.tick_params(labelsize=9)
    axes.spines[["top", "right"]].set_visible(False)
    chart.savefig(path, metadata={"Software": None})


def gpu_section(name: str) -> str:
    device = json.loads((RESULTS / f"{name}.json").read_text())["device"]
    rows = load(name)
    peers = sorted({" ".join(peer["peer"].split()[:2]) for row in rows.values() for peer in row["peers"]})
    tf32 = next(peer for peer in rows["conv3d-f32"]["peers"] if "tf32" in peer["peer"])
    draw_chart(rows, device, ROOT / "docs/images/speed.png")
    return (
        f"{device}, beside {', '.join(peers)}. Times are resident unless they say host.\n\n"
        f"![How much faster each row is than the fastest peer](images/speed.png)\n\n{gpu_table(rows)}\n"
        f"On tensor cores with TF32, which keeps 10 bits of each factor, PyTorch takes {figure(tf32['resident_ms'])}"
        " for `conv3d-f32`.\n"
    )


def main() -> None:
    page = ROOT / "docs/performance.md"
    sections = {"cpu": cpu_table(load("pocl"), load("go"))}
    if gpus := [name for name in GPUS if (RESULTS / f"{name}.json").exists()]:
        sections["gpu"] = gpu_section(gpus[0])
    text = page.read_text()
    for name, body in sections.items():
        text, count = re.subn(rf"(<!-- {name} table -->\n).*?(<!-- end -->)", rf"\g<1>{body}\2", text, flags=re.S)
        if count != 1:
            raise SystemExit(f"{page} has no place for the {name} table")
    page.write_text(text)


if __name__ == "__main__":
    main()
