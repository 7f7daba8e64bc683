#!/usr/bin/env bash
# Times sim beside SimGrid, each on one thread. docs/accuracy.md has the figures.
set -euo pipefail
# shellcheck source=tools/dev/setup.sh
source "$(dirname "$0")/../setup.sh"

require build bench
build sim simgrid_ring
exec python3 "$root/tools/dev/bench/compare.py" "$build_dir/bin"
