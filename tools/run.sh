#!/usr/bin/env bash
# Installs what is missing, builds build/bin/sim, and passes its arguments to `sim run`.
set -euo pipefail
# shellcheck source=tools/dev/setup.sh
source "$(dirname "$0")/dev/setup.sh"

require build
build sim
exec "$build_dir/bin/sim" run "$@"
