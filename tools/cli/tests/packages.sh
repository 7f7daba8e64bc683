#!/usr/bin/env bash
# Runs sim from an installed tree that was then moved, and from each package, unpacked. Needs no root.
# Usage: packages.sh BUILD_FOLDER
set -euo pipefail
# shellcheck source=tools/cli/tests/local_mpi.sh
source "$(dirname "$0")/local_mpi.sh"

fail() { echo "failed: $*"; exit 1; }

build=$(realpath "$1")
work=$(mktemp -d)
cd "$work"
# Installing overwrites the list of files by which a real installation is removed.
manifest=$build/install_manifest.txt
[[ ! -e $manifest ]] || cp -p "$manifest" manifest
trap 'rm -f "$manifest"; [[ ! -e $work/manifest ]] || cp -p "$work/manifest" "$manifest"; rm -rf "$work"' EXIT

sweep=(sweep --topology hgx-a100 -b 1M -e 1M --vary 'job.gpus_per_node=2,4')

check_tree() {
  local sim=$1/bin/sim share=$1/share/collsim file
  echo "checking $1"
  for file in README.md LICENSE docs/install.md docs/schemas/{scenario,topology,profile}.schema.json; do
    [[ -s $share/$file ]] || fail "$file is missing"
  done
  "$build/bin/sim" run "$share/scenarios/hgx-h100-all-reduce.yaml" -e 1M >built.out
  "$sim" run "$share/scenarios/hgx-h100-all-reduce.yaml" -e 1M >installed.out
  cmp built.out installed.out || fail "it predicts something else than the build"
  [[ $(ldd "$sim") != *libmpi* ]] || fail "sim itself needs MPI"

  [[ -e $build/bin/collsim-mpi.so && $(mpirun --version 2>&1) == *"Open MPI"* ]] || return 0
  mpirun --bind-to none -n 2 "$sim" "${sweep[@]}" >/dev/null 2>mpi.err </dev/null
  if grep "does all the work" mpi.err; then fail "it does not find its MPI module"; fi
}

cmake --install "$build" --prefix "$work/first" >/dev/null
mv first "moved tree"
check_tree "$work/moved tree"

cpack --config "$build/CPackConfig.cmake" -B "$work/packages" >cpack.out || { cat cpack.out; exit 1; }
mkdir tarball
tar -xf packages/collsim-*.tar.gz -C tarball --strip-components 1
check_tree "$work/tarball"

grep -q '^set(CPACK_GENERATOR .*DEB' "$build/CPackConfig.cmake" || { echo "this build makes no .deb"; exit 0; }
dpkg-deb --extract packages/collsim_*.deb deb
check_tree "$work/deb/usr"
depends=$(dpkg-deb --field packages/collsim_*.deb Depends)
for library in libc6 libstdc++6 libexpat zlib1g libyaml-cpp libfmt; do
  [[ $depends == *"$library"* ]] || fail "the .deb does not depend on $library: $depends"
done
[[ $depends != *mpi* ]] || fail "the .deb depends on MPI: $depends"
