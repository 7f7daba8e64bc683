#!/usr/bin/env bash
# Compiles each source file but the tests by itself, as far as its types. The build compiles a folder's files as
# one, which hides a missing include. An argument, such as model/base, picks the files whose paths match it.
set -euo pipefail
# shellcheck source=tools/dev/setup.sh
source "$(dirname "$0")/setup.sh"

require build test
folder=$build_dir/alone
cmake -S "$root" -B "$folder" -G Ninja -DCOLLSIM_UNITY=OFF -DCOLLSIM_CUDA=OFF -DCMAKE_CXX_COMPILER_LAUNCHER= >/dev/null
cd "$folder"

# Most of a file's time goes to the standard library, so that is compiled once. The check is of all other includes.
echo '#include <bits/stdc++.h>' >standard.hpp
c++ -std=c++20 -O2 -Wpedantic -ffp-contract=off -fPIC -x c++-header standard.hpp -o standard.hpp.gch

# Ninja's commands for our own sources, without their outputs.
mapfile -t commands < <(ninja -t commands all fuzz | sed -n "s| -MD -MT .* -c \(.*\.cpp\"\?\)$| -O2 -fPIC -Winvalid-pch -include standard.hpp -fsyntax-only \1|p" |
  grep -v "/embedded_files\.cpp" | grep -E -- "-fsyntax-only .*${1:-}")
((${#commands[@]} > 0)) || { say "no source file matches '${1:-}'"; exit 1; }
say "compiling ${#commands[@]} files, each alone"
printf '%s\0' "${commands[@]}" | xargs -0 -n 1 -P "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" sh -c
