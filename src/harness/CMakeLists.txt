tapibench_library(device PUBLIC tapibench::result PRIVATE opencv::core ${CMAKE_DL_LIBS})
tapibench_library(translate PUBLIC tapibench::compiler tapibench::spec)
tapibench_library(export PUBLIC tapibench::translate)
# The headers that `export` copies.
include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
set(ops ${PROJECT_SOURCE_DIR}/src/pipeline/ops)
file(GLOB runtime CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/runtime/*.hpp)
tapibench_embed(${CMAKE_CURRENT_BINARY_DIR}/generated/copied_headers.inc ${runtime}
  ${ops}/lists.hpp ${ops}/helpers.hpp ${ops}/geometry_helpers.hpp ${ops}/own_kernel.hpp ${ops}/blobs.hpp
  ${ops}/numpy_helpers.hpp)
target_include_directories(tapibench_export PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

tapibench_library(lanes TIMED PUBLIC tapibench::translate tapibench::result PRIVATE Threads::Threads)
include(${PROJECT_SOURCE_DIR}/cmake/Peers.cmake)
tapibench_library(protocol PUBLIC tapibench::result PRIVATE opencv::core nlohmann_json::nlohmann_json)

tapibench_library(measure TIMED EXCEPT measure/worker_main.cpp
  PUBLIC tapibench::checks tapibench::device tapibench::lanes tapibench::observe tapibench::protocol
  PRIVATE tapibench::swap Threads::Threads)
target_compile_definitions(tapibench_measure PRIVATE TAPIBENCH_VERSION="${PROJECT_VERSION}")
# Results are compared across releases by the calibration loads, so their machine code must do the same work.
tapibench_build_optimised(measure/calibration.cpp)

# The worker leaves out imgcodecs, whose many libraries would add 150 ms to the start of every process.
add_executable(tapibench-worker measure/worker_main.cpp)
target_link_libraries(tapibench-worker PRIVATE tapibench::measure tapibench_program)
target_compile_definitions(tapibench-worker PRIVATE TAPIBENCH_VERSION="${PROJECT_VERSION}")

tapibench_library(driver PUBLIC tapibench::device tapibench::inputs tapibench::protocol)
tapibench_library(accelerate PUBLIC tapibench::result
  PRIVATE tapibench::driver tapibench::export tapibench::record tapibench::swap)
tapibench_library(python PUBLIC tapibench::driver
  PRIVATE tapibench::accelerate tapibench::analysis tapibench::export tapibench::lanes tapibench::record tapibench::swap
  nlohmann_json::nlohmann_json)
tapibench_library(analysis PUBLIC tapibench::result PRIVATE tapibench::catalogue nlohmann_json::nlohmann_json)
tapibench_library(tune PUBLIC tapibench::result tapibench::spec)
tapibench_library(verify PUBLIC tapibench::result tapibench::spec PRIVATE tapibench::compiler)
tapibench_embed(${CMAKE_CURRENT_BINARY_DIR}/generated/rule_table.inc ${CMAKE_CURRENT_SOURCE_DIR}/verify/rules.yaml)
target_include_directories(tapibench_verify PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
