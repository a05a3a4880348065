#!/usr/bin/env bash
# Cross-builds what tapibench needs on Windows, from the sources of Debian's release, into build-windows/prefix. What is there is kept.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

folder=$root/build-windows
prefix=$folder/prefix
need_build_packages g++-mingw-w64-x86-64-posix libz-mingw-w64-dev dpkg-dev googletest
mkdir -p "$folder"/sources/lists/partial "$prefix"/{include,share,licences}

# With lists of its own, so that the system's stay as they are.
apt_sources() {
  apt-get -qq -o Dir::Etc::SourceList="$folder/sources/list" -o Dir::Etc::SourceParts=/dev/null \
    -o Dir::State::Lists="$folder/sources/lists" -o Dir::Cache="$folder/sources" -o APT::Sandbox::User="$(id -un)" "$@"
}

# Unpacks a source package into sources/PACKAGE.
fetch() {
  [[ ! -d $folder/sources/$1 ]] || return 0
  if [[ ! -s $folder/sources/list ]]; then
    # shellcheck disable=SC2016
    apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Identifier: Packages' \
      "Release: $(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" | sort -u >"$folder/sources/list"
    apt_sources update
  fi
  # apt has checked the files against the archive's signature.
  (cd "$folder/sources" && apt_sources source --download-only "$1" && dpkg-source -q --no-check -x "$1"_*.dsc "$1" >/dev/null)
  cp "$folder/sources/$1/debian/copyright" "$prefix/licences/$1.txt"
}

# Takes a name, its source folder, and CMake's options.
cross_build() {
  [[ ! -e $prefix/share/$1.done ]] || return 0
  echo "Building $1" >&2
  cmake -S "$2" -B "$folder/libraries/$1" -G Ninja --toolchain "$root/cmake/x86_64-w64-mingw32.cmake" -Wno-dev \
    -DCMAKE_FIND_ROOT_PATH="$prefix" -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_INSTALL_PREFIX="$prefix" \
    -DCMAKE_BUILD_TYPE=Release -DBUILD_SHARED_LIBS=OFF "${@:3}" >"$folder/$1.log" 2>&1 &&
    cmake --build "$folder/libraries/$1" --parallel "$(nproc)" --target install >>"$folder/$1.log" 2>&1 &&
    touch "$prefix/share/$1.done" && return 0
  echo "$1 did not build; see $folder/$1.log" >&2
  return 1
}

from_debian() {
  fetch "$1"
  cross_build "$1" "$folder/sources/$1" "${@:2}"
}

# These are only headers. They are linked one by one, since the rest of /usr/include is Linux's.
ln -sfn -t "$prefix/include" /usr/include/{boost,CL,CLI,nlohmann}
mkdir -p "$prefix/share/cmake"
cp -r /usr/share/cmake/{CLI11,nlohmann_json} "$prefix/share/cmake"

from_debian fmtlib -DFMT_TEST=OFF -DFMT_DOC=OFF
from_debian yaml-cpp -DYAML_CPP_BUILD_TESTS=OFF -DYAML_CPP_BUILD_TOOLS=OFF
from_debian libpng1.6 -DPNG_SHARED=OFF -DPNG_TESTS=OFF -DPNG_EXECUTABLES=OFF
from_debian libjpeg-turbo -DENABLE_SHARED=OFF -DWITH_SIMD=OFF -DWITH_TURBOJPEG=OFF
from_debian tiff -Dtiff-{tools,tests,contrib,docs}=OFF -Dcxx=OFF -Djpeg=OFF
cross_build googletest /usr/src/googletest -DBUILD_GMOCK=OFF

fetch opencv
# Debian leaves out the copy of OpenCL's headers that OpenCV's loader is compiled with.
mkdir -p "$folder/sources/opencv/3rdparty/include/opencl/1.2"
ln -sfn /usr/include/CL "$folder/sources/opencv/3rdparty/include/opencl/1.2/CL"
# On Windows GCC does not align the stack for AVX, and cannot unwind AVX-512's registers.
# OpenCV looks for its thread pool only on Unix, and would run on one thread.
cross_build opencv "$folder/sources/opencv" -DBUILD_SHARED_LIBS=ON -DWITH_OPENCL=ON -DHAVE_PTHREAD=1 \
  -DBUILD_LIST=core,imgproc,imgcodecs,video,videoio,features2d,objdetect,calib3d \
  -DCPU_DISPATCH=SSE4_1,AVX2 -DCMAKE_CXX_FLAGS=-Wa,-muse-unaligned-vector-move \
  -DOPENCV_{BIN_INSTALL_PATH=bin,LIB_INSTALL_PATH=lib,LIB_ARCHIVE_INSTALL_PATH=lib,CONFIG_INSTALL_PATH=lib/cmake/opencv4} \
  -DBUILD_{TESTS,PERF_TESTS,opencv_apps,JAVA,ZLIB,PNG,JPEG,TIFF}=OFF -DENABLE_PRECOMPILED_HEADERS=OFF \
  -DWITH_{ADE,DIRECTX,DSHOW,EIGEN,FFMPEG,GSTREAMER,IPP,ITT,JASPER,LAPACK,MSMF,OPENCL_D3D11_NV,OPENEXR,OPENJPEG}=OFF \
  -DWITH_{1394,PROTOBUF,QUIRC,VTK,WEBP,OPENCLAMDBLAS,OPENCLAMDFFT}=OFF
