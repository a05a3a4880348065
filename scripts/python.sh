#!/usr/bin/env bash
# Tries the Python package, and `profile`, `record` and `accelerate`, with conda-forge's cv2: their tests, and then
# COUNT random functions, 40 by default.
#   scripts/python.sh [COUNT [CV2...]]      CV2 is 4.5, 4.13 or 5.0; by default all three
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

count=${1:-40}
(($# > 1)) || set -- "$count" 4.5 4.13 5.0
declare -A beside=([4.5]="python=3.8 numpy<2" [4.13]="python=3.12 numpy>=2" [5.0]="python=3.13 numpy>=2")
command -v micromamba >/dev/null || { echo "This needs micromamba, for conda-forge's packages." >&2 && exit 2; }
need_test_packages
build -DTAPIBENCH_TESTS=ON
export PYTHONPATH=$root/python PYTHONDONTWRITEBYTECODE=1 XDG_CACHE_HOME=$root/build/test-cache
# Or the tests' faulty runtime would pass its calls to conda's loader, which knows no driver.
TAPIBENCH_FAULT_RUNTIME=$(sed -n 's/^TAPIBENCH_OPENCL_LOADER:FILEPATH=//p' "$root/build/CMakeCache.txt")
export TAPIBENCH_FAULT_RUNTIME
cd "$root/tests/cli"
for release in "${@:2}"; do
  prefix=$root/build-python/$release
  read -ra packages <<<"${beside[$release]:?give 4.5, 4.13 or 5.0}"
  "$prefix/bin/python" -c "import pytest, yaml" 2>/dev/null || micromamba create -y -q -p "$prefix" -c conda-forge "py-opencv=$release" "${packages[@]}" pytest pyyaml
  "$prefix/bin/python" -m pytest -q -p no:cacheprovider test_jit.py test_load.py test_python_programs.py
  "$prefix/bin/python" random_functions.py 100 "$count"
done
