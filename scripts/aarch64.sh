#!/usr/bin/env bash
# Cross-builds for aarch64, and tries the build under qemu, with Debian's arm64 OpenCV and PoCL. It holds every rule to
# Mat, and tries each command once. ARGS go to pytest. It needs root and Linux 6.7, and takes about an hour.
# -k "not every_rule" leaves out the rules, which are most of that.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

export SYSROOT=$root/build-aarch64/root
need mmdebstrap debian-archive-keyring qemu-user qemu-user-static g++-aarch64-linux-gnu cmake ninja-build python3-{pytest,yaml}
unpack "$SYSROOT" bookworm arm64 libstdc++-12-dev libgtest-dev libopencv-{imgcodecs,dnn}-dev opencl-headers libcli11-dev \
  nlohmann-json3-dev libyaml-cpp-dev libfmt-dev libboost-dev libdw-dev pocl-opencl-icd ocl-icd-libopencl1 python3-opencv
(cd "$root" && cmake --preset aarch64 -G Ninja --log-level=WARNING && cmake --build --preset aarch64 --parallel "$(nproc)")

libraries=$SYSROOT/usr/lib/aarch64-linux-gnu
export QEMU_LD_PREFIX=$SYSROOT TAPIBENCH_BUILD=$root/build-aarch64
export QEMU_CPU=cortex-a72 # A board's. For qemu's default, which has SVE, PoCL takes many times as long to build.
# PoCL looks for its files beside the path that it was loaded by, in a call to which qemu adds no prefix. Nothing has
# been installed in that folder, so no alternative for BLAS or LAPACK has been chosen.
export QEMU_SET_ENV=LD_LIBRARY_PATH=$libraries:$libraries/blas:$libraries/lapack
# PoCL links each kernel with libgcc.
LIBRARY_PATH=$(dirname "$(aarch64-linux-gnu-g++ -print-libgcc-file-name)")
export LIBRARY_PATH

# tapibench starts its workers itself, so the kernel must know to run them in qemu. It is told so only within a
# namespace of this script's own. There /usr/bin/ld, with which PoCL links its kernels, is Arm's.
# shellcheck disable=SC2016
exec unshare --user --map-root-user --mount bash -ec '
  mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
  cat /usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register
  mount --bind /usr/bin/aarch64-linux-gnu-ld /usr/bin/ld
  exec /usr/bin/python3 -B -m pytest -q -p no:cacheprovider "$0" "$@"' "$root/tests/cli/on_aarch64.py" "$@"
