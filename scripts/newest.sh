#!/usr/bin/env bash
# Builds against conda-forge's newest libraries, in build-newest/, and runs the tests that need no OpenCL, which
# conda-forge's OpenCV lacks. It needs micromamba. ARGS are more package specs, such as 'fmt=11'.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

need g++ cmake ninja-build libboost-dev libdw-dev opencl-headers libgtest-dev ocl-icd-libopencl1 python3-pytest python3-opencv python3-yaml
folder=$root/build-newest
rm -rf "$folder"
micromamba create -y -q -p "$folder/libraries" -c conda-forge fmt cli11 yaml-cpp nlohmann_json libopencv "$@"
micromamba list -p "$folder/libraries" | grep -E '^ *(fmt|cli11|yaml-cpp|nlohmann_json|libopencv) '
cmake -S "$root" -B "$folder" -G Ninja -DCMAKE_PREFIX_PATH="$folder/libraries" -DTAPIBENCH_TESTS=ON \
  -DTAPIBENCH_WERROR=ON --log-level=WARNING
cmake --build "$folder" --parallel 2
ctest --test-dir "$folder" --output-on-failure -R '^(unit|cli.files|cli.inputs|cli.usage)$'
"$folder/tapibench" run "$root/pipelines" --set size=160x120 --device cpu --processes 1 --iterations 1 \
  -o /dev/null >/dev/null
# This OpenCV numbers its types differently, so an ordinary build's driver is the test of the protocol.
if [[ -x $root/build/tapibench ]]; then
  "$root/build/tapibench" ab canny --set size=160x120 --device cpu --quick --threshold 10000% \
    --new-worker "$folder/tapibench-worker"
fi
echo "The newest libraries work."
