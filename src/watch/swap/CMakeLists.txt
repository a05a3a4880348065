tapibench_library(. TIMED PUBLIC tapibench::ops PRIVATE tapibench::stats nlohmann_json::nlohmann_json Threads::Threads)

if(WIN32)  # Nothing could load the plug-in there.
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS plugin/*.cpp)
tapibench_loadable(tapibench-accelerate ${sources})
target_link_libraries(tapibench-accelerate PRIVATE tapibench::swap tapibench::checks tapibench::stats fmt::fmt)
target_link_options(tapibench-accelerate PRIVATE LINKER:--no-undefined LINKER:-z,nodelete
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/plugin/exports.map)
tapibench_build_quickly(tapibench-accelerate TIMED)
