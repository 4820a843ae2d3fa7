#!/usr/bin/env python3
"""Times voxcl's peers on the rows of `voxcl bench`, and prints the result as JSON.

On a GPU:  bench/peers.py --peers cupy,torch,gputools
On a CPU:  bench/peers.py --peers scipy --shape 32,512,512

Each module of peer_rows lists its rows in ROWS.
"""

import argparse
import contextlib
import importlib
import json
import pkgutil
import sys

import peer_rows
from peer_rows import Row, Shape, measure


def all_rows() -> list[Row]:
    modules = [importlib.import_module(f"peer_rows.{m.name}") for m in pkgutil.iter_modules(peer_rows.__path__)]
    return [row for module in modules for row in module.ROWS]


def parse_shape(text: str) -> Shape:
    z, y, x = map(int, text.split(","))
    return z, y, x


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peers", default="cupy,torch", help="some of cupy,torch,gputools,scipy")
    parser.add_argument("--rows", help="row names, separated by commas (default: all)")
    parser.add_argument("--shape", type=parse_shape, help="z,y,x to use instead of each row's own")
    parser.add_argument("--runs", type=int, default=7, help="timed runs, of which the median counts")
    parser.add_argument("--no-host", action="store_true", help="leave out the host-to-host times of GPU peers")
    args = parser.parse_args()

    rows = all_rows()
    names = args.rows.split(",") if args.rows else [row.name for row in rows]
    if unknown := set(names) - {row.name for row in rows}:
        parser.error(f"unknown rows: {', '.join(sorted(unknown))}")
    results = []
    for row in rows:
        if row.name in names and row.peer in args.peers.split(","):
            try:
                with contextlib.redirect_stdout(sys.stderr):  # gputools prints as it loads
                    results.append(measure(row, args.shape or row.shape, args.runs, not args.no_host))
            except Exception as error:  # one row must not cost the others
                results.append({"name": row.name, "peer": row.peer, "failure": repr(error)})
            print(results[-1], file=sys.stderr, flush=True)
    json.dump({"rows": results}, sys.stdout, indent=1)
    print()
    sys.exit(any("failure" in result for result in results))


if __name__ == "__main__":
    main()
