#!/usr/bin/env bash
# Compiles each source file by itself, as far as its types. The build compiles a folder's files as one, which
# hides a missing include. An argument, such as model/base, picks the files whose paths match it.
set -euo pipefail
# shellcheck source=tools/dev/setup.sh
source "$(dirname "$0")/setup.sh"

require build test
folder=$build_dir/alone
cmake -S "$root" -B "$folder" -G Ninja -DCOLLSIM_UNITY=OFF -DCOLLSIM_CUDA=OFF -DCMAKE_CXX_COMPILER_LAUNCHER= >/dev/null
cd "$folder"

# Ninja's commands for our own sources, without their outputs.
mapfile -t commands < <(ninja -t commands all tests fuzz | sed -n "s| -MD -MT .* -c \(.*\.cpp\"\?\)$| -fsyntax-only \1|p" |
  grep -v "/embedded_files\.cpp" | grep -E -- "-fsyntax-only .*${1:-}")
((${#commands[@]} > 0)) || { say "no source file matches '${1:-}'"; exit 1; }
say "compiling ${#commands[@]} files, each alone"
printf '%s\0' "${commands[@]}" | xargs -0 -n 1 -P "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" sh -c
