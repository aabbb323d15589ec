# shellcheck shell=bash
# Functions that install elsim's dependencies and build it. ./elsim and the other scripts source this file
# after setting $root. It prints only to stderr, so that the output of `./elsim ... --json` stays valid JSON.

# shellcheck disable=SC2034 # read by the scripts that source this one
build_packages=(g++ cmake ninja-build pkg-config ccache libsimgrid-dev libboost-dev
  libboost-program-options-dev libfmt-dev libyaml-cpp-dev nlohmann-json3-dev liblemon-dev
  libhowardhinnant-date-dev libicu-dev libtomlplusplus-dev libjemalloc-dev gnuplot-nox)
# shellcheck disable=SC2034
lint_packages=(clang-format-19 clang-tidy-22 shellcheck libeigen3-dev)
# shellcheck disable=SC2034
python_packages=(python3-dev pybind11-dev python3-pandas python3-pytest python3-nbconvert python3-ipykernel)
# shellcheck disable=SC2034
python_options=(-DELSIM_PYTHON=ON -DPython_EXECUTABLE=/usr/bin/python3)

say() { echo "elsim: $*" >&2; }

is_installed() {
  [ "$1" = gnuplot-nox ] && command -v gnuplot >/dev/null && return # any gnuplot package will do
  dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}

# install_missing PACKAGE...: installs, with apt-get, the packages that are not installed yet.
install_missing() {
  command -v dpkg-query >/dev/null || return 0 # without dpkg, CMake reports what is missing
  local package missing=() as_root=()
  for package in "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  [ ${#missing[@]} -eq 0 ] && return

  if [ "$(id -u)" -ne 0 ]; then
    if ! command -v sudo >/dev/null; then
      say "packages are missing and there is no sudo. As root, run: apt-get install ${missing[*]}"
      exit 1
    fi
    as_root=(sudo)
  fi
  say "installing ${missing[*]}${as_root[*]:+ (with sudo)}"
  "${as_root[@]}" apt-get update -qq >&2 || say "apt-get update failed; trying with the lists at hand"
  quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y --no-install-recommends "${missing[@]}"
}

# python_tools: prints the folder of an environment with the tools that Debian 12 lacks, and creates it if needed.
python_tools() {
  local folder=${root:?}/build/python-tools
  mkdir -p "$root/build"
  (
    flock 9
    [ -x "$folder/bin/ruff" ] || quietly micromamba create -y -p "$folder" -c conda-forge \
      python=3.11 'ruff=0.16' 'mypy=2.3' pandas-stubs scikit-build-core
  ) 9>"$root/build/.tools-lock"
  echo "$folder"
}

# quietly COMMAND...: runs the command silently. If it fails, shows its output and exits.
quietly() {
  local output
  output=$("$@" 2>&1 </dev/null) && return
  echo "$output" >&2
  say "this failed: $*"
  exit 1
}

# build TARGET [CMAKE_OPTION...]: brings the target up to date. It runs CMake first if options are given or
# the build folder is not configured yet.
build() {
  local target=$1 folder=${root:?}/build
  shift
  mkdir -p "$folder"
  (
    flock 9 # concurrent commands take turns, because they share one build folder
    if [ $# -gt 0 ] || [ ! -f "$folder/build.ninja" ]; then
      quietly cmake -S "$root" -B "$folder" -G Ninja "$@"
    fi
    [ -f "$folder/$target" ] || say "building $(basename "$target"); the first time takes a few minutes"
    if [ -t 2 ] && [ ! -f "$folder/$target" ]; then
      ninja -C "$folder" -j "$(nproc)" "$target" >&2
    else
      quietly ninja -C "$folder" -j "$(nproc)" "$target"
    fi
  ) 9>"$folder/.lock"
}
