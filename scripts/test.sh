#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests. ARGS go to ctest.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

need_build_packages pocl-opencl-icd libgtest-dev python3-pytest python3-opencv python3-yaml \
  python3-jsonschema python3-matplotlib oclgrind clang make opencv-data \
  libopencv-{video,features2d,objdetect,calib3d,videoio}-dev
build -DCMAKE_BUILD_TYPE=Release -DTAPIBENCH_TESTS=ON
cd "$root/build"
exec ctest --output-on-failure --parallel 2 "$@"
