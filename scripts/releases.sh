#!/usr/bin/env bash
# Builds against other releases of OpenCV, both with OpenCL, and runs the tests on each: 4.10 from Debian 13, and 5.0
# from Debian's experimental suite. Each gets a Debian system of its own in build-releases/, so it needs root.
#
#     releases.sh [4.10|5.0 [CTEST_ARGS...]]
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# Runs a command in $system, with the sources at /src. The mounts end with the command.
inside() {
  # shellcheck disable=SC2016
  unshare --mount bash -ec 'mount --rbind /dev "$0/dev"; mount --rbind /proc "$0/proc"; mount --rbind /sys "$0/sys"
    mount --bind "$1" "$0/src"; shift; exec chroot "$0" "$@"' "$system" "$root" \
    env PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive "$@"
}

# Takes the suite of the system, the suite that has OpenCV, and OpenCV's modules.
make_system() {
  local suite=$1 opencv_suite=$2 module opencv=(python3-opencv opencv-data)
  [[ ! -e $system/ready ]] || return 0
  for module in core imgproc imgcodecs video videoio dnn "${@:3}"; do opencv+=("libopencv-$module-dev"); done
  need debootstrap debian-archive-keyring
  rm -rf "$system" && mkdir -p "$system/src"
  debootstrap --variant=minbase "$suite" "$system" "$mirror" >"$system.log"
  [[ $opencv_suite == "$suite" ]] || echo "deb $mirror $opencv_suite main" >>"$system/etc/apt/sources.list"
  local install=(apt-get install -y -qq --no-install-recommends -o Dpkg::Options::=--force-unsafe-io)
  # Unstable's lists expire in a week, and a mirror may be older. Their signatures are still checked.
  inside apt-get update -qq -o Acquire::Check-Valid-Until=false
  inside "${install[@]}" "${build_packages[@]}" "${test_packages[@]}" >>"$system.log"
  # PACKAGE/SUITE names a suite. With these options apt takes their dependencies from there too.
  inside "${install[@]}" "${opencv[@]/%//$opencv_suite}" --solver 3.0 --no-strict-pinning >>"$system.log"
  touch "$system/ready"
}

try_release() {
  local release=$1
  shift
  system=$root/build-releases/$release
  case $release in
    4.10) make_system trixie trixie features2d objdetect calib3d ;;
    5.0) make_system unstable experimental features geometry stereo contrib ;;
    *) echo "No such release: $release. Give 4.10 or 5.0." >&2 && exit 2 ;;
  esac
  inside cmake -S /src -B /build -G Ninja -DTAPIBENCH_TESTS=ON --log-level=WARNING
  inside cmake --build /build --parallel "$(nproc)"
  inside /build/tapibench devices --json | grep -F "\"version\": \"$release." >/dev/null ||
    { echo "That build does not use OpenCV $release." >&2 && exit 1; }
  local settings=(PYTEST_ADDOPTS="-k 'not oclgrind'") # Debian 13 has no Oclgrind.
  # For AVX-512, PoCL 7.1's LLVM miscompiles the kernel that sums 16-bit images of two channels.
  if grep -qw avx512f /proc/cpuinfo; then settings+=(POCL_KERNELLIB_NAME=avx2 POCL_LLVM_CPU_NAME=haswell); fi
  inside env "${settings[@]}" ctest --test-dir /build --output-on-failure --parallel 2 "$@"
  echo "OpenCV $release works."
}

((EUID == 0)) || { echo "Run this as root: it enters a system of its own with chroot." >&2 && exit 2; }
if (($#)); then
  try_release "$@"
else
  try_release 4.10
  try_release 5.0
fi
