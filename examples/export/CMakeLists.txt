# Exports the bundled document pipeline at build time, and builds a program that uses it:
#
#     cmake -S examples/export -B build-example -DTAPIBENCH=$PWD/build/tapibench
#     cmake --build build-example && build-example/example
#
# An application may as well keep the header among its sources. It then needs only OpenCV.
cmake_minimum_required(VERSION 3.16)
project(export_example CXX)

find_program(TAPIBENCH tapibench)
set(SIZE 2480x3508 CACHE STRING "The size of the pages")
set(EXPORT_OPTIONS "" CACHE STRING "More options for tapibench export")
add_custom_command(OUTPUT document.hpp
  COMMAND ${TAPIBENCH} export document --set size=${SIZE} ${EXPORT_OPTIONS} -o document.hpp VERBATIM)

add_executable(example main.cpp document.hpp)
string(REPLACE x , size ${SIZE})
target_compile_definitions(example PRIVATE PAGE_SIZE_PIXELS=${size})

# Debian's small OpenCV packages have no CMake file, so this looks for the parts themselves.
find_path(OPENCV_INCLUDE opencv2/core.hpp PATH_SUFFIXES opencv4 opencv5)
find_library(OPENCV_CORE opencv_core)
find_library(OPENCV_IMGPROC opencv_imgproc)
target_include_directories(example SYSTEM PRIVATE ${OPENCV_INCLUDE})
target_include_directories(example PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(example PRIVATE ${OPENCV_CORE} ${OPENCV_IMGPROC})
