cmake_minimum_required(VERSION 3.16)
project(tapibench VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Times and checks OpenCV pipelines on cv::Mat and cv::UMat")

option(TAPIBENCH_TESTS "Build the tests" OFF)
option(TAPIBENCH_BENCH "Build the programs in bench/, which need Google Benchmark" OFF)
option(TAPIBENCH_WERROR "Treat compiler warnings as errors" OFF)
option(TAPIBENCH_MODULES "Build a plug-in for each of OpenCV's optional modules that is found" ON)
option(TAPIBENCH_PEERS "Build a lane for each peer library that is found" ON)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)  # The plug-ins link some of the libraries.
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${TAPIBENCH_WERROR}>:-Werror>)
add_compile_definitions(_FILE_OFFSET_BITS=64)

set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)  # An OpenCV outside the system's folders is still found once installed.
set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Where the worker and the tap go")
include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
add_subdirectory(src)
include(cmake/Install.cmake)

if(TAPIBENCH_BENCH)
  add_subdirectory(bench)
endif()
if(TAPIBENCH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
