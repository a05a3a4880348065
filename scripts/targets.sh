#!/usr/bin/env bash
# Checks the generated kernels for the devices that are not at hand. It times them on PoCL against Mat, has Mali's and
# Intel's open compilers count their cycles and spills, and compiles them for Adreno and V3D. ARGS go to bench/counts.py.
# It needs x86-64, root, scripts/test.sh's build, and about half an hour.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

folder=$root/build-targets
need mmdebstrap debian-archive-keyring qemu-user g++-aarch64-linux-gnu
unpack "$folder/mesa" unstable arm64 mesa-opencl-icd mesa-drm-shim ocl-icd-libopencl1
unpack "$folder/intel-unstable" unstable amd64 intel-ocloc libigc2 libigdfcl2
unpack "$folder/intel-bookworm" bookworm amd64 intel-opencl-icd # Later releases have dropped Skylake.

mkdir -p "$folder/include" && ln -sfn /usr/include/CL "$folder/include/CL"
aarch64-linux-gnu-g++ -I "$folder/include" "$root/bench/compilers/build_kernels.cpp" -o "$folder/build-kernels" \
  "$folder/mesa/usr/lib/aarch64-linux-gnu/libOpenCL.so.1" -Wl,--allow-shlib-undefined
g++ -shared -fPIC "$root/bench/compilers/keep_kernels.cpp" -o "$folder/keep-kernels.so" -l:libOpenCL.so.1

status=0
python3 -B "$root/bench/cpu.py" || status=1
python3 -B "$root/bench/counts.py" "$folder" "$@" || status=1
exit $status
