#!/usr/bin/env bash
# Cross-builds for Windows, leaves a zip in build-windows/, and tests that under Wine, on PoCL. ARGS go to pytest.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

folder=$root/build-windows
prefix=$folder/prefix
name=tapibench-windows-x86_64
need_test_packages
need wine wine64
"$root/scripts/windows-libraries.sh"

cmake -S "$root" -B "$folder/build" -G Ninja --toolchain "$root/cmake/x86_64-w64-mingw32.cmake" --log-level=WARNING \
  -DCMAKE_FIND_ROOT_PATH="$prefix" -DCMAKE_PREFIX_PATH="$prefix" -DTAPIBENCH_TESTS=ON >/dev/null
cmake --build "$folder/build" --parallel "$(nproc)"

rm -rf "${folder:?}/$name" "$folder/$name.zip"
cmake --install "$folder/build" --prefix "$folder/$name" >/dev/null
cp "$prefix"/bin/libopencv_*.dll "$folder/$name/bin"
for library in libstdc++-6 libgcc_s_seh-1 libwinpthread-1 zlib1; do
  cp "$(x86_64-w64-mingw32-g++-posix -print-file-name=$library.dll)" "$folder/$name/bin"
done
x86_64-w64-mingw32-strip "$folder/$name"/bin/*
mkdir "$folder/$name/share/opencv4"
cp -r /usr/share/opencv4/{haar,lbp}cascades "$folder/$name/share/opencv4"
cp -r "$prefix/licences" "$folder/$name"
for package in gcc-mingw-w64-base mingw-w64-common libz-mingw-w64 libcli11-dev nlohmann-json3-dev libboost-dev \
  opencv-data; do
  cp "/usr/share/doc/$package/copyright" "$folder/$name/licences/$package.txt"
done
(cd "$folder" && cmake -E tar cf "$name.zip" --format=zip "$name" && rm -r "$name")

# The tests get what a user would, in a folder with a space and letters of no one code page.
unpacked="$folder/unpacked größe 画像"
bin=$unpacked/$name/bin
rm -rf "$unpacked" && mkdir "$unpacked"
(cd "$unpacked" && LC_ALL=C.UTF-8 cmake -E tar xf "../$name.zip")
export WINEPREFIX=$folder/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=;opencl=n,b' LC_ALL=C.UTF-8
mkdir -p "$WINEPREFIX"
wineserver --persistent
trap 'wineserver --kill' EXIT
wineboot >/dev/null 2>&1
wine "$bin/tapibench.exe" run canny --device cpu --quick -o "$folder/as-unpacked.json"

cp "$folder"/build/{tapibench-unit-tests.exe,tapibench-example-app.exe,libtapibench-faults.dll,{compiler,opencv-flags,opencv-version}.txt} "$bin"
cp "$folder/build/libtapibench-wine.dll" "$bin/OpenCL.dll"
wine "$bin/tapibench-unit-tests.exe" --gtest_brief=1
cd "$root/tests/cli"
TAPIBENCH_BUILD=$bin TAPIBENCH_WINE_RUNTIME='C:\windows\system32\opencl.dll' \
  /usr/bin/python3 -B -m pytest -q -p no:cacheprovider "$@"
echo "$folder/$name.zip"
