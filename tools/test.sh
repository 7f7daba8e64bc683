#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests. Arguments go to ctest.
set -euo pipefail
# shellcheck source=tools/dev/setup.sh
source "$(dirname "$0")/dev/setup.sh"

require build test
try_to_install_chromium
require_from_pypi --requirement "$root/tools/python/tests/requirements.txt"
build sim tests fuzz python_package
ctest --test-dir "$build_dir" --output-on-failure --parallel "$(nproc)" "$@"
