#!/usr/bin/env python3
"""Times voxcl and its peers in one go, and stores the result in bench/results.

    bench/record.py h100=gpu --peers cupy,torch,gputools
    bench/record.py pocl=cpu go=go --peers scipy --shape 32,512,512

With --rows, the file's other rows stay as they are. bench/report.py then rewrites docs/performance.md.
"""

import argparse
import datetime
import json
import shlex
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

BENCH = Path(__file__).resolve().parent


def run_json(command: list[str]) -> dict:
    """A failed row is in the output, with its cause."""
    return json.loads(subprocess.run(command, check=False, stdout=subprocess.PIPE).stdout)


def store(name: str, device: str, rows: list[dict]) -> None:
    """Replaces these rows in a results file, and keeps its others."""
    path = BENCH / "results" / f"{name}.json"
    stored = json.loads(path.read_text()) if path.exists() else {"device": device, "rows": []}
    kept = stored["rows"] if stored["device"] == device else []
    merged = {row["name"]: row for row in kept + rows}
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"device": device, "rows": list(merged.values())}, indent=1) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("targets", nargs="+", metavar="NAME=DEVICE", help="a results file, and voxcl's --device")
    parser.add_argument("--peers", required=True, help="as for peers.py")
    parser.add_argument("--rows", help="row names, separated by commas (default: all)")
    parser.add_argument("--shape", help="z,y,x to use instead of each row's own")
    parser.add_argument("--voxcl", default="voxcl", help="the command")
    parser.add_argument("--gputools-python", default=sys.executable, help="a Python that has gputools")
    args = parser.parse_args()

    choice = [*(["--rows", args.rows] if args.rows else []), *(["--shape", args.shape] if args.shape else [])]
    own = {
        name: run_json([*shlex.split(args.voxcl), "bench", "--json", "--device", device, *choice])
        for name, device in (target.split("=") for target in args.targets)
    }
    peers = defaultdict(list)
    for peer in args.peers.split(","):
        python = args.gputools_python if peer == "gputools" else sys.executable
        for row in run_json([python, str(BENCH / "peers.py"), "--peers", peer, *choice])["rows"]:
            peers[row.pop("name")].append(row)

    context = {"date": datetime.date.today().isoformat(), **({"shape": args.shape} if args.shape else {})}
    failed = set()
    for name, result in own.items():
        rows = [row | context | {"peers": peers[row["name"]]} for row in result["rows"]]
        store(name, result["device"], rows)
        failed |= {row["name"] for row in rows if any("failure" in entry for entry in [row, *row["peers"]])}
    if failed:
        sys.exit(f"failed rows: {', '.join(sorted(failed))}")


if __name__ == "__main__":
    main()
