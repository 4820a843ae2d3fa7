#!/usr/bin/env python3
"""Times voxcl and its peers in one go, and stores the result in bench/results.

    bench/record.py h100 --device gpu --peers cupy,torch,gputools
    bench/record.py pocl --device cpu --peers scipy --shape 32,512,512

With --rows, the file's other rows stay as they are. bench/report.py then rewrites docs/performance.md.
"""

import argparse
import datetime
import json
import shlex
import subprocess
import sys
from pathlib import Path

BENCH = Path(__file__).resolve().parent


def run_json(command: list[str]) -> dict:
    """A failed row is in the output, with its cause."""
    return json.loads(subprocess.run(command, check=False, stdout=subprocess.PIPE).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("name", help="the file's name in bench/results, without .json")
    parser.add_argument("--device", required=True, help="as for voxcl")
    parser.add_argument("--peers", required=True, help="as for peers.py")
    parser.add_argument("--rows", help="row names, separated by commas (default: all)")
    parser.add_argument("--shape", help="z,y,x to use instead of each row's own")
    parser.add_argument("--voxcl", default="voxcl", help="the command")
    parser.add_argument("--gputools-python", default=sys.executable, help="a Python that has gputools")
    args = parser.parse_args()

    choice = [*(["--rows", args.rows] if args.rows else []), *(["--shape", args.shape] if args.shape else [])]
    own = run_json([*shlex.split(args.voxcl), "bench", "--json", "--device", args.device, *choice])
    today = datetime.date.today().isoformat()
    rows = {row["name"]: row | {"date": today, "peers": []} for row in own["rows"]}
    for peer in args.peers.split(","):
        python = args.gputools_python if peer == "gputools" else sys.executable
        for row in run_json([python, str(BENCH / "peers.py"), "--peers", peer, *choice])["rows"]:
            rows[row.pop("name")]["peers"].append(row)

    path = BENCH / "results" / f"{args.name}.json"
    result = {"device": own["device"], "shape": args.shape, "rows": []}
    if args.rows and path.exists():
        stored = json.loads(path.read_text())
        if (stored["device"], stored["shape"]) != (own["device"], args.shape):
            parser.error(f"{path} holds results for another device or shape")
        rows = {row["name"]: row for row in stored["rows"]} | rows
    result["rows"] = list(rows.values())
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(result, indent=1) + "\n")
    failed = [row["name"] for row in rows.values() if any("failure" in entry for entry in [row, *row["peers"]])]
    if failed:
        sys.exit(f"failed rows: {', '.join(failed)}")


if __name__ == "__main__":
    main()
