#!/usr/bin/env bash
# Times sim beside SimGrid, each on one thread, and fails if it misses a limit. docs/accuracy.md has the figures.
set -euo pipefail
# shellcheck source=tools/dev/setup.sh
source "$(dirname "$0")/../setup.sh"

require build bench
build sim simgrid_ring
exec python3 -B "$root/tools/dev/bench/bench.py" "$build_dir/bin"
