#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests. ARGS go to ctest.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

need_test_packages
build -DCMAKE_BUILD_TYPE=Release -DTAPIBENCH_TESTS=ON
cd "$root/build"
exec ctest --output-on-failure --parallel 2 "$@"
