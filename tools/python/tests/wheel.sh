#!/usr/bin/env bash
# Packs a wheel of what the build has compiled, installs it in a new virtual environment, and tests it there.
# Usage: wheel.sh PYTHON BUILD_FOLDER [ARGUMENTS OF UNITTEST]
set -euo pipefail

python=$1
build=$(realpath "$2")
root=$PWD
tests=$root/tools/python/tests
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_NO_INDEX=1 PIP_QUIET=1 PYTHONDONTWRITEBYTECODE=1

"$python" -m pip wheel "$root" --no-build-isolation \
  --config-settings cmake.source-dir="$tests/prebuilt" --config-settings cmake.define.BUILD="$build"
"$python" -m venv --without-pip fresh
"$python" -m pip --python fresh/bin/python install collsim-*.whl

# With nothing else installed
fresh/bin/python -c 'import collsim; assert "<table" in collsim.run({"topology": "hgx-a100", "sizes": 8})._repr_html_()'

# Then with pandas and Jupyter, which are borrowed
site='import sysconfig; print(sysconfig.get_path("platlib"))'
"$python" -c "$site" >"$(fresh/bin/python -c "$site")/borrowed.pth"
IPYTHONDIR=$work/ipython PATH=$work/fresh/bin:$PATH BUILT_SIM=$build/bin/sim python -m unittest discover --start-directory "$tests" "${@:3}"
