# shellcheck shell=bash
# Sourced by the other scripts: installs what is missing, and builds. All its output goes to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build_dir=$root/build
conda_prefix=$root/.deps/conda
python_prefix=$root/.deps/python

# Purpose, how to tell that it is there (a command, a header or a Python module), Debian's package, and
# conda-forge's ("-" for none).
dependencies() {
  cat <<'TABLE'
build  c++                             g++                 cxx-compiler
build  cmake                           cmake               cmake
build  ninja                           ninja-build         ninja
build  boost/graph/adjacency_list.hpp  libboost-dev        libboost-devel
build  yaml-cpp/yaml.h                 libyaml-cpp-dev     yaml-cpp
build  eigen3/Eigen/Core               libeigen3-dev       eigen
build  expat.h                         libexpat1-dev       expat
build  zlib.h                          zlib1g-dev          zlib
build  unicode/ucnv.h                  libicu-dev          icu
build  fmt/core.h                      libfmt-dev          fmt
build  CLI/CLI.hpp                     libcli11-dev        cli11
build  nlohmann/json.hpp               nlohmann-json3-dev  nlohmann_json
build  rapidjson/reader.h              rapidjson-dev       rapidjson
test   doctest/doctest.h               doctest-dev         doctest
test   mpicxx                          libopenmpi-dev      openmpi
test   mpirun                          openmpi-bin         openmpi
test   dot                             graphviz            graphviz
test   python3                         python3             python
test   python:ensurepip                python3-venv        python
test   Python.h                        python3-dev         python
test   python:yaml                     python3-yaml        pyyaml
test   python:jsonschema               python3-jsonschema  jsonschema
lint   clang-format-14                 clang-format-14     clang-format-14
lint   clang-tidy                      clang-tidy          clang-tools
lint   shellcheck                      shellcheck          shellcheck
lint   python3                         python3-venv        python
lint   tsc                             node-typescript     typescript
bench  simgrid/s4u.hpp                 libsimgrid-dev      -
bench  python3                         python3             python
TABLE
}

say() { echo "collsim: $*" >&2; }

use_conda_packages() {
  [[ -d $conda_prefix/bin ]] || return 0
  export PATH=$conda_prefix/bin:$PATH CMAKE_PREFIX_PATH=$conda_prefix CONDA_PREFIX=$conda_prefix
}

# conda-forge's compiler does not look at the system's libraries, so the two sources of packages never mix.
only_conda() { [[ -d $conda_prefix/bin || ${COLLSIM_CONDA:-} == ON ]]; }

is_present() {
  local prefixes=(/usr /usr/local) prefix
  if only_conda; then prefixes=("$conda_prefix"); fi
  for prefix in "${prefixes[@]}"; do
    case $1 in
      python:*) "$prefix/bin/python3" -c "import ${1#python:}" 2>/dev/null && return 0 ;;
      Python.h) compgen -G "$prefix/include/python3*/Python.h" >/dev/null && return 0 ;;
      */* | *.h) [[ -e $prefix/include/$1 ]] && return 0 ;;
      *) [[ -x $prefix/bin/$1 ]] || { ! only_conda && command -v "$1" >/dev/null; } && return 0 ;;
    esac
  done
  return 1
}

# Installs whatever the given purposes need and this machine lacks.
require() {
  local purpose probe debian conda missing=() everything=() as_root=() installer
  use_conda_packages
  while read -r purpose probe debian conda; do
    [[ " $* " == *" $purpose "* ]] || continue
    if [[ $conda == - ]] && only_conda; then continue; fi
    is_present "$probe" || missing+=("$debian")
    [[ $conda == - ]] || everything+=("$conda")
  done < <(dependencies)
  ((${#missing[@]} > 0)) || return 0

  if ((EUID != 0)) && sudo -n true 2>/dev/null; then as_root=(sudo); fi
  installer=$(command -v micromamba mamba conda | head -n 1) || true
  if ! only_conda && command -v apt-get >/dev/null && ((EUID == 0 || ${#as_root[@]} > 0)); then
    say "installing with apt: ${missing[*]}"
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
  elif [[ -n $installer ]]; then
    say "installing from conda-forge into $conda_prefix: ${everything[*]}"
    local verb=create
    [[ -d $conda_prefix/conda-meta ]] && verb=install
    "$installer" "$verb" -y -q -p "$conda_prefix" --override-channels -c conda-forge "${everything[@]}" >&2
    use_conda_packages
    # Until now CMake may have made do with the system's copies of these.
    [[ ! -e $build_dir/CMakeCache.txt ]] || cmake -U 'MPI*' -U '*Python3*' -U doctest_DIR "$build_dir" >/dev/null
  else
    say "some packages are missing, and there is neither root with apt nor conda to install them. Run one of:"
    echo "  sudo apt-get install ${missing[*]}" >&2
    echo "  conda create -p $conda_prefix -c conda-forge ${everything[*]}" >&2
    exit 1
  fi
}

# The test of the HTML pages is skipped without Chromium, which neither Ubuntu nor conda-forge packages.
try_to_install_chromium() {
  local as_root=()
  if only_conda || command -v chromium >/dev/null || [[ $(apt-cache show chromium 2>/dev/null) != *Version:* ]]; then return 0; fi
  if ((EUID != 0)); then as_root=(sudo -n); fi
  say "installing with apt: chromium"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium >&2 ||
    say "Chromium could not be installed, so the test of the HTML pages is skipped"
}

# Builds the given targets, optimised. CMake's options may be set in the environment, as in COLLSIM_CUDA=OFF.
# The build folder remembers them, since a change can rebuild everything.
build() {
  local options=() option log
  for option in COLLSIM_CUDA COLLSIM_MPI COLLSIM_UNITY COLLSIM_WERROR; do
    if [[ -n ${!option:-} ]]; then options+=("-D$option=${!option}"); fi
  done
  if [[ ! -e $build_dir/CMakeCache.txt ]]; then
    say "building in $build_dir; the first time takes a few minutes"
    options+=(-G Ninja)
    if command -v ccache >/dev/null; then options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache); fi
  fi
  # Configuring each time finds packages that were installed since the last.
  log=$(cmake -S "$root" -B "$build_dir" "${options[@]}" 2>&1) || { echo "$log" >&2; exit 1; }
  cmake --build "$build_dir" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$@" >&2
}

# Installs the given packages of PyPI into a virtual environment of our own, unless it has them.
require_from_pypi() {
  if [[ ! -x $python_prefix/bin/pip ]]; then
    say "installing tools from PyPI into $python_prefix"
    python3 -m venv "$python_prefix"
  fi
  "$python_prefix/bin/pip" install --quiet --disable-pip-version-check "$@" >&2
}
