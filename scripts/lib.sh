# shellcheck shell=bash
# What the other scripts share: installing what is missing, and building.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Installs those of the Debian or Ubuntu packages that are missing.
need() {
  local missing=() package as_root=()
  command -v dpkg-query >/dev/null || return 0 # Elsewhere, CMake names what it lacks.
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "As root, run: apt-get install ${missing[*]}" >&2
      exit 2
    fi
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2 || true # One broken source need not stop the install.
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

mirror=${DEBIAN_MIRROR:-http://deb.debian.org/debian}

# Takes a folder, one of Debian's suites, an architecture and packages. Unpacks those there, with all that they need.
unpack() {
  local folder=$1 packages="${*:4}"
  [[ ! -e $folder/unpacked ]] || return 0
  rm -rf "$folder" && mkdir -p "$folder"
  # Unstable's lists expire in a week, and a mirror may be older. Their signatures are still checked.
  mmdebstrap --quiet --variant=extract --skip=check/qemu --aptopt='Acquire::Check-Valid-Until "false"' --arch="$3" \
    --include="${packages// /,}" "$2" "$folder" "$mirror"
  [[ -e $folder/lib ]] || ln -s usr/lib "$folder/lib"
  touch "$folder/unpacked"
}

# Older releases package a CLI11 before 2, and some an OpenCV before 4.5.
require_recent_system() {
  local name
  [[ -z ${CMAKE_PREFIX_PATH:-} && ! -d /usr/local/include/CLI ]] || return 0 # Libraries of the user's own.
  name=$(grep -sE '^(VERSION|UBUNTU)_CODENAME="?(stretch|buster|bullseye|xenial|bionic|focal)' \
    "${OS_RELEASE:-/etc/os-release}") || return 0
  echo "This system (${name##*=}) is too old: tapibench needs OpenCV 4.5 and CLI11 2, as Debian 12 and" \
    "Ubuntu 22.04 have. Upgrade it, or build those and set CMAKE_PREFIX_PATH; see docs/install.md." >&2
  exit 2
}

# Apart from OpenCV's.
build_packages=(g++ cmake ninja-build libcli11-dev nlohmann-json3-dev libyaml-cpp-dev libfmt-dev libboost-dev libdw-dev
  opencl-headers)
test_packages=(pocl-opencl-icd libgtest-dev python3-{pytest,yaml,jsonschema,matplotlib,venv} clang make)

need_build_packages() {
  local packages=("${build_packages[@]}")
  require_recent_system
  # A vendor's own OpenCV is what its user wants to measure.
  if [[ -z ${OpenCV_DIR:-} ]] && ! compgen -G '/usr/local/include/opencv[45]' >/dev/null; then
    packages+=(libopencv-core-dev libopencv-imgproc-dev libopencv-imgcodecs-dev)
  fi
  need "${packages[@]}" "$@"
}

need_test_packages() {
  need_build_packages "${test_packages[@]}" oclgrind python3-opencv opencv-data \
    libopencv-{video,features2d,objdetect,calib3d,dnn,videoio}-dev
}

# Builds in build/, with these CMake options. All output goes to standard error.
build() {
  local jobs generator=()
  # A compiler takes up to 700 MB, and boards have more cores than that leaves room for.
  jobs=$(awk -v cores="$(nproc)" '/MemAvailable/ { n = int($2 / 700000); print (n < 1 ? 1 : n < cores ? n : cores) }' /proc/meminfo)
  if [[ ! -e $root/build/CMakeCache.txt ]] && command -v ninja >/dev/null; then generator=(-G Ninja); fi
  cmake -S "$root" -B "$root/build" "${generator[@]}" --log-level=WARNING "$@" >/dev/null
  cmake --build "$root/build" --parallel "${jobs:-1}" >&2
}
