#!/usr/bin/env bash
# Builds with Clang under sanitizers, and looks for bugs.
#   run.sh [SECONDS [TARGET...]]  fuzzes each target for so long (default 30) under ASan and UBSan
#   run.sh threads                runs the threaded code under TSan
set -euo pipefail
# shellcheck source=tools/dev/setup.sh
source "$(dirname "$0")/../setup.sh"
samples=$root/tools/cli/tests/samples

# Takes the name of the build, its compiler flags and its targets.
build_with() {
  build_dir=$root/build-$1
  require build test
  if ! echo 'int main() {}' | clang++ -x c++ -fsanitize=address -o /dev/null -; then
    say "this needs Clang and its sanitizers: sudo apt-get install clang libclang-rt-dev"
    exit 1
  fi
  cmake -S "$root" -B "$build_dir" -G Ninja -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_CXX_FLAGS="-O1 -gline-tables-only $2" -DCOLLSIM_WERROR=ON -DCOLLSIM_CUDA=OFF -DCOLLSIM_MPI=OFF \
    -DCOLLSIM_FUZZ=ON >/dev/null
  cmake --build "$build_dir" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "${@:3}" >&2
}

check_threads() {
  build_with threads -fsanitize=thread sim run_tests
  export TSAN_OPTIONS=halt_on_error=1 PATH=$build_dir/bin:$PATH
  local job=(--topology hgx-h100-4 --nodes 2 -b 1K -e 1M -f 32 --jobs 2)
  cd "$root"
  set -x
  {
    run_tests --source-file='*socket*' >&2
    sim validate sockets --quick
    sim run "${job[@]}"
    sim run "$samples/fabric.yaml" --set topology.fabric.seeds=2 --jobs 2
    sim run "$samples/workload.yaml" --jobs 2
    sim explain "${job[@]}"
    sim sweep "${job[@]}" --vary nccl.env.NCCL_ALGO=Ring,Tree
    sim tune "${job[@]}"
    sim calibrate --topology hgx-h100 --measured "$samples"/nccl-tests.* --jobs 2
    sim check "$samples/nccl-tests.log" --topology hgx-h100 --set nccl.env.NCCL_PROTO=LL128 --jobs 2 || (($? == 3))
  } >/dev/null
}

# Takes the seconds, the target and its seeds' patterns. Each target has a folder, where its corpus grows from run to run.
fuzz_one() {
  local folder=$build_dir/fuzz/$2 verdict=clean
  mkdir -p "$folder/corpus"
  cp "$samples"/* "$folder"
  (cd "$root" && eval "cp /dev/null $3 \"\$folder/corpus\"")
  cd "$folder"
  # The dictionary is every short text in the code of the readers.
  grep -rohE --exclude-dir=tests '"[][A-Za-z0-9_.,:=/+-]{2,32}"' "$root"/model "$root"/validate/{logs,run/socket} |
    sort -u >dictionary
  COLLSIM_FUZZ_TARGET=$2 UBSAN_OPTIONS=${UBSAN_OPTIONS:-halt_on_error=1:print_stacktrace=1} "$build_dir/bin/fuzz" \
    -max_total_time="$1" -max_len=8192 -timeout=20 -dict=dictionary -print_funcs=0 -print_final_stats=1 corpus >log 2>&1 ||
    { verdict="FAILED, see $folder/log" && status=1; }
  printf '%-16s %9s executions  %s\n' "$2" "$(awk '/number_of_executed_units/ { print $2 }' log)" "$verdict"
}

if [[ ${1:-} == threads ]]; then
  check_threads
  exit
fi
[[ ${1:-30} =~ ^[1-9][0-9]*$ ]] || { say "usage: $0 [SECONDS [TARGET...]] | threads"; exit 2; }
# Tracing comparisons takes up to half of the time, and the dictionary finds the same words.
build_with fuzz "-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-coverage=trace-cmp -D_GLIBCXX_ASSERTIONS" fuzz
declare -A seeds
names=()
while read -r name patterns; do
  names+=("$name")
  seeds[$name]=$patterns
done < <("$build_dir/bin/fuzz")
status=0
if (($# > 1)); then names=("${@:2}"); fi
for name in "${names[@]}"; do
  [[ -v seeds[$name] ]] || { say "there is no target $name, only ${!seeds[*]}"; exit 2; }
  fuzz_one "${1:-30}" "$name" "${seeds[$name]}"
done
exit $status
