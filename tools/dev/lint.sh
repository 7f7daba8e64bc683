#!/usr/bin/env bash
# Runs every linter on all code, and mypy on the Python that is not a test.
set -euo pipefail
# shellcheck source=tools/dev/setup.sh
source "$(dirname "$0")/setup.sh"

require build test bench lint
require_from_pypi ruff==0.8.4 mypy==1.14.1 --requirement "$root/tools/python/tests/requirements.txt"
build sim
cd "$root"

files() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

say "clang-format, shellcheck, ruff, mypy and tsc"
files '*.cpp' '*.hpp' '*.cu' '*.cuh' | xargs -0 clang-format-14 --dry-run --Werror
files '*.sh' .ci/run | xargs -0 shellcheck --external-sources
files '*.py' '*.pyi' '*.ipynb' | xargs -0 "$python_prefix/bin/ruff" check --quiet --no-cache
files '*.py' '*.pyi' '*.ipynb' | xargs -0 "$python_prefix/bin/ruff" format --quiet --no-cache --diff
files '*.py' '*.pyi' ':!*/tests/*' |
  xargs -0 "$python_prefix/bin/mypy" --strict --no-error-summary --cache-dir "$build_dir/mypy"
tsc --project tools/report/page

# No compiler sees two classes of one name in different files, and the linker then mixes their functions.
# shellcheck disable=SC2016
twice=$(files '*.hpp' '*.cuh' | xargs -0 awk '/^namespace / { space = $2 }
  /^(class|struct) [A-Za-z]+ (final |: |[{])/ { print space "::" $2 }' | sort | uniq -d)
[[ -z $twice ]] || { say "defined in two headers: $twice"; exit 1; }

say "clang-tidy"
# As the build does: a folder's files as one, and the others singly.
mapfile -t groups < <(sed -n 's|^ *"file": "\(.*/Unity/.*\)",\?$|\1|p' "$build_dir/compile_commands.json")
mapfile -t singles < <(files '*.cpp' | tr '\0' '\n' |
  grep -vxFf <(sed -n "s|^#include \"$root/\(.*\)\"$|\1|p" /dev/null "${groups[@]}"))
printf '%s\0' "${groups[@]}" "${singles[@]}" |
  xargs -0 -n 1 -P "$(nproc)" clang-tidy --quiet --extra-arg=-Wno-unknown-warning-option -p "$build_dir" \
    2> >(grep -v " generated.$" >&2)
