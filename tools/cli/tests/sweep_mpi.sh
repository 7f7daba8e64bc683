#!/usr/bin/env bash
# Runs `sim sweep` under Open MPI's mpirun, over loopback and shared memory. Usage: sweep_mpi.sh SIM
# Exits with 77, which ctest shows as skipped, where that or the MPI module is missing.
set -euo pipefail
# shellcheck source=tools/cli/tests/local_mpi.sh
source "$(dirname "$0")/local_mpi.sh"

skip() { echo "skipped: $*"; exit 77; }
fail() { echo "failed: $*"; tail -n 20 ./*.err; exit 1; }

sim=$(realpath "$1")
[[ $(mpirun --version 2>&1) == *"Open MPI"* ]] || skip "Open MPI's mpirun is not installed"
[[ -e $(dirname "$sim")/collsim-mpi.so ]] || skip "sim was built without MPI"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

mpirun=(mpirun --bind-to none)
# Open MPI 5 holds back the start of a line of output, and may then print it among the messages.
[[ $(mpirun --version) == *") "[1-4].* ]] || mpirun+=(--output :raw)

# Runs a command, and keeps its output, its messages but for progress and mpirun's own, and its status under a name.
keep() {
  local name=$1 status=0
  shift
  "$@" >"$name.out" 2>"$name.all" </dev/null || status=$?
  { sed -E '/^[0-9]+ s: /d; /^done: /d; /^-{20}/,/^-{20}/d' "$name.all"; echo "status $status"; } >"$name.err"
}
said() { grep -q -- "$2" "$1.err" || fail "$1 never said '$2'"; }
as_one_process() {
  keep one "$sim" sweep "$@"
  keep four "${mpirun[@]}" -n 4 "$sim" sweep "$@"
  { cmp one.out four.out && cmp one.err four.err; } || fail "four processes differ from one: $*"
}

# One value cannot run, and another gets a warning.
grid=(--topology hgx-a100 --nodes 2 --set 'sizes=[1K,16M]' --vary 'nccl.env.NCCL_ALGO=Ring,Tree,NVLS'
      --vary 'nccl.env.NCCL_MAX_NCHANNELS=2,4,8,99' --format json)
as_one_process --topology hgx-a100 --vary topology.nodse=1,2
said four "status 2"
as_one_process "${grid[@]}" --set nccl.env.NCCL_ALGO=NVLS
said four "no algorithm"
as_one_process "${grid[@]}"
said four "warning: .*NCCL_MAX_NCHANNELS"
said four "status 0"

echo "a file from three processes, cut inside its sixth record, is resumed by two"
keep first "${mpirun[@]}" -n 3 "$sim" sweep "${grid[@]}" -o points
truncate --size $(($(head -n 6 points | wc -c) + 60)) points
keep second "${mpirun[@]}" -n 2 "$sim" sweep "${grid[@]}" -o points
said second "5 of 13 points are done"
{ cmp one.out first.out && cmp one.out second.out; } || fail "the file changed the output"

echo "a follower that cannot read the scenario is named"
keep odd "${mpirun[@]}" -n 1 "$sim" sweep "${grid[@]}" : -n 1 "$sim" sweep missing.yaml
said odd "error: in process 1: cannot read missing.yaml"
said odd "status 2"

echo "without the module, one process works and says so"
cp "$sim" bare
keep bare "${mpirun[@]}" -n 4 ./bare sweep "${grid[@]}"
cmp one.out bare.out || fail "the output differs without MPI"
[[ $(grep -c "has no MPI" bare.err) == 1 ]] || fail "the lack of MPI must be said once"

echo "another build does not use the file's points"
echo >>bare
keep rebuilt ./bare sweep "${grid[@]}" -o points
said rebuilt "0 of 13 points are done"
