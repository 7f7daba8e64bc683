#!/usr/bin/env bash
# Runs `sim validate` under Open MPI's mpirun, as far as it goes with no libnccl. Usage: validate_launched.sh SIM
# Exits with 77, which ctest shows as skipped, where that is missing.
set -euo pipefail
# shellcheck source=tools/cli/tests/local_mpi.sh
source "$(dirname "$0")/local_mpi.sh"

sim=$(realpath "$1")
[[ $(mpirun --version 2>&1) == *"Open MPI"* ]] || { echo "skipped: Open MPI's mpirun is not installed"; exit 77; }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() { echo "failed: $*"; cat log; exit 1; }
# Takes the exit status, a part of the message, and the arguments of `sim validate`.
expect() {
  local status=0
  mpirun --bind-to none -n 3 "$sim" validate "${@:3}" >log 2>&1 </dev/null || status=$?
  ((status == $1)) || fail "${*:3} exited with $status"
  grep -q -- "$2" log || fail "${*:3} never said '$2'"
}

expect 1 "error: rank [0-2] (" nccl --id-file id --library /no/such/libnccl.so -o cases.json
(($(grep -c error: log) == 1)) || fail "more than one rank reported the failure"
[[ ! -e id && ! -e cases.json ]] || fail "the run left a file"
expect 2 "give --id-file" nccl
expect 2 "has no effect under mpirun" nccl --id-file id --ranks 2
expect 2 "start only one" kernels
expect 0 "ranks=3" sockets --id-file id --channels 1 --sizes 1K --duration 0s
