find_package(GTest REQUIRED)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.cpp)
add_executable(tapibench-unit-tests ${unit_tests})
target_link_libraries(tapibench-unit-tests PRIVATE tapibench::profile tapibench::driver tapibench::measure tapibench::report
  tapibench_program fmt::fmt GTest::GTest GTest::Main)
target_compile_options(tapibench-unit-tests PRIVATE $<IF:$<BOOL:${MSVC}>,/Od,-O0>)  # They compile three times as fast.
if(TAPIBENCH_QUICK_BUILD)
  target_precompile_headers(tapibench-unit-tests PRIVATE <gtest/gtest.h> <opencv2/core.hpp> <fmt/format.h>)
endif()
target_compile_definitions(tapibench-unit-tests PRIVATE TAPIBENCH_SOURCE="${PROJECT_SOURCE_DIR}")
add_test(NAME unit COMMAND tapibench-unit-tests --gtest_brief=1)

if(CMAKE_CXX_FLAGS MATCHES fuzzer)
  add_executable(tapibench-spec-fuzzer fuzz/spec_fuzzer.cpp)
  target_link_libraries(tapibench-spec-fuzzer PRIVATE tapibench::spec -fsanitize=fuzzer)
endif()

# Users' programs, for the commands that watch one.
macro(tapibench_users_program name source)
  add_executable(${name} ${source})
  target_compile_options(${name} PRIVATE -g ${ARGN})
  target_link_libraries(${name} PRIVATE opencv::imgproc opencv::core Threads::Threads)
endmacro()
if(NOT WIN32)
  tapibench_users_program(tapibench-planted-program programs/planted.cpp)
  tapibench_users_program(tapibench-example-app ${PROJECT_SOURCE_DIR}/examples/app/main.cpp)
  # These only have to be right.
  tapibench_users_program(tapibench-unnoticed-program programs/unnoticed.cpp -O0)
  tapibench_users_program(tapibench-random-calls programs/random_calls.cpp -O0)
endif()

if(CMAKE_CROSSCOMPILING AND NOT WIN32)
  return()  # The rest start other programs, and need an OpenCL device: see scripts/aarch64.sh.
endif()

tapibench_stand_in(tapibench-faults fault_runtime/fault_runtime.cpp)

# For the tests that compile an exported header.
set(flags "-isystem ${TAPIBENCH_OPENCV_INCLUDE}")
foreach(module core imgproc)
  if(TARGET ${TAPIBENCH_OPENCV_${module}})
    string(APPEND flags " $<TARGET_LINKER_FILE:${TAPIBENCH_OPENCV_${module}}>")
  else()
    string(APPEND flags " ${TAPIBENCH_OPENCV_${module}}")
  endif()
endforeach()
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/opencv-flags.txt CONTENT "${flags}")
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/opencv-version.txt CONTENT "${opencv_version}")
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/compiler.txt CONTENT "${CMAKE_CXX_COMPILER}")

if(WIN32)  # scripts/windows.sh runs the command-line tests, on the unpacked zip.
  tapibench_stand_in(tapibench-wine wine_runtime/wine_runtime.cpp)
  add_executable(tapibench-example-app ${PROJECT_SOURCE_DIR}/examples/app/main.cpp)
  target_link_libraries(tapibench-example-app PRIVATE opencv::imgproc opencv::core)
  return()
endif()

# A CUDA device for machines without one. The files have the names of NVIDIA's.
add_library(tapibench-fake-cuda MODULE fake_cuda/driver.cpp)
add_library(tapibench-fake-nvrtc MODULE fake_cuda/nvrtc.cpp)
set_target_properties(tapibench-fake-cuda PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1)
set_target_properties(tapibench-fake-nvrtc PROPERTIES OUTPUT_NAME nvrtc SUFFIX .so.11.2)
set_target_properties(tapibench-fake-cuda tapibench-fake-nvrtc PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fake-cuda)
target_link_libraries(tapibench-fake-cuda PRIVATE tapibench_sources ${CMAKE_DL_LIBS})
target_compile_options(tapibench-fake-nvrtc PRIVATE -O0)
target_compile_definitions(tapibench-fake-nvrtc PRIVATE TAPIBENCH_COMPILER="${CMAKE_CXX_COMPILER}"
  TAPIBENCH_DEVICE_HEADER="${CMAKE_CURRENT_SOURCE_DIR}/fake_cuda/device.hpp")

# The tests install it beside a copy of the program.
add_library(tapibench-lane-mine MODULE ${PROJECT_SOURCE_DIR}/examples/lane/mine.cpp)
target_include_directories(tapibench-lane-mine PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(tapibench-lane-mine PRIVATE opencv::imgproc opencv::core)
set_target_properties(tapibench-lane-mine PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# Users' programs, which link OpenCL directly as an OpenCV with HAVE_OPENCL_STATIC does.
find_library(TAPIBENCH_OPENCL_LOADER NAMES OpenCL libOpenCL.so.1)
add_executable(tapibench-threaded-program programs/threaded.cpp)
add_executable(tapibench-tap-threads programs/tap_threads.cpp)
foreach(program tapibench-threaded-program tapibench-tap-threads)
  target_link_libraries(${program} PRIVATE tapibench_sources opencl::headers ${TAPIBENCH_OPENCL_LOADER} Threads::Threads ${CMAKE_DL_LIBS})
  add_dependencies(${program} tapibench-tap)
endforeach()
add_test(NAME tap-threads COMMAND tapibench-tap-threads)
set_tests_properties(tap-threads PROPERTIES ENVIRONMENT LD_PRELOAD=$<TARGET_FILE:tapibench-tap>)

# Distributions install Python packages for their own interpreter, which need not be the first on PATH.
find_program(TAPIBENCH_PYTHON python3 HINTS /usr/bin)
file(GLOB cli_tests CONFIGURE_DEPENDS cli/test_*.py)
foreach(path ${cli_tests})
  get_filename_component(name ${path} NAME_WE)
  string(REPLACE test_ cli. name ${name})
  add_test(NAME ${name} COMMAND ${TAPIBENCH_PYTHON} -B -m pytest -q -p no:cacheprovider ${path})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT TAPIBENCH_BUILD=${PROJECT_BINARY_DIR})
endforeach()
# The longest start first, so that none is left to run alone at the end.
set_tests_properties(cli.compiled cli.export cli.rules PROPERTIES COST 300)
set_tests_properties(cli.any_size cli.ops PROPERTIES COST 100)
