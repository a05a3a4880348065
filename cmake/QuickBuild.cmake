# Keeps the build short. Most of its time goes to instantiating the same templates in file after file, so each
# library is compiled as one unit, on precompiled headers. Names in a folder's anonymous namespaces must therefore
# differ. And most of the code only reads files and writes reports, so a Release build optimises it lightly.
option(TAPIBENCH_QUICK_BUILD "Compile each library as one unit, on precompiled headers" ON)

set(release $<CONFIG:Release>)
if(NOT CMAKE_CXX_FLAGS_RELEASE MATCHES -O3)  # Someone has chosen a level.
  set(release 0)
endif()

if(TAPIBENCH_QUICK_BUILD)
  file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/generated/headers.cpp CONTENT "")
  add_library(tapibench_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/generated/headers.cpp)
  target_link_libraries(tapibench_headers PRIVATE fmt::fmt opencv::core)
  target_compile_options(tapibench_headers PRIVATE $<${release}:-Og>)
  target_precompile_headers(tapibench_headers PRIVATE <algorithm> <cmath> <deque> <functional> <map> <memory>
    <optional> <set> <sstream> <string> <variant> <vector> <fmt/format.h> <opencv2/core.hpp>)
endif()

# `timed` says that the target's code runs while the clock does.
function(tapibench_build_quickly target timed)
  target_compile_options(${target} PRIVATE $<${release}:$<IF:$<BOOL:${timed}>,-O2,-Og>>)
  if(TAPIBENCH_QUICK_BUILD)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
  if(TAPIBENCH_QUICK_BUILD AND NOT timed)  # GCC crashes on headers that were precompiled at another level.
    target_include_directories(${target} SYSTEM PRIVATE $<TARGET_PROPERTY:opencv::core,INTERFACE_INCLUDE_DIRECTORIES>)
    target_precompile_headers(${target} REUSE_FROM tapibench_headers)
  endif()
endfunction()

# For sources that loop over pixels. Each is compiled alone.
function(tapibench_build_optimised)
  cmake_parse_arguments(ARG "" "" OPTIONS ${ARGN})
  set_source_files_properties(${ARG_UNPARSED_ARGUMENTS} PROPERTIES
    COMPILE_OPTIONS "$<${release}:-O3>;${ARG_OPTIONS}" SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
