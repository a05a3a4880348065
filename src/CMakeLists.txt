include(${PROJECT_SOURCE_DIR}/cmake/QuickBuild.cmake)

# One library for each folder, in the order in which data flows. Each links only those before it.
# TIMED marks one whose code runs while the clock does.
function(tapibench_library folder)
  cmake_parse_arguments(ARG "TIMED" "" "EXCEPT;PUBLIC;PRIVATE" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/*.cpp)
  list(REMOVE_ITEM sources "" ${ARG_EXCEPT})
  add_library(tapibench_${folder} STATIC ${sources})
  add_library(tapibench::${folder} ALIAS tapibench_${folder})
  target_include_directories(tapibench_${folder} PUBLIC ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(tapibench_${folder} PUBLIC ${ARG_PUBLIC} PRIVATE fmt::fmt ${ARG_PRIVATE})
  tapibench_build_quickly(tapibench_${folder} ${ARG_TIMED})
endfunction()

add_subdirectory(os)
tapibench_library(base PUBLIC tapibench::os PRIVATE nlohmann_json::nlohmann_json)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/tapibench)
file(RELATIVE_PATH bin_to_data ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/tapibench)
target_compile_definitions(tapibench_base PRIVATE
  TAPIBENCH_BIN_TO_LIB="${bin_to_lib}" TAPIBENCH_BIN_TO_DATA="${bin_to_data}")
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 9)
  target_link_libraries(tapibench_base PRIVATE stdc++fs)
endif()

# What each lane is, which most folders ask. The lanes themselves come much later.
add_library(tapibench_registry STATIC lanes/registry.cpp)
target_link_libraries(tapibench_registry PUBLIC tapibench::base)

tapibench_library(ops TIMED PUBLIC tapibench::base opencv::core opencv::imgproc)
# A call's arguments are fetched by index, so light optimisation costs it only nanoseconds.
tapibench_library(catalogue PUBLIC tapibench::ops)
include(${PROJECT_SOURCE_DIR}/cmake/Modules.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/Peers.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/ColourCodes.cmake)
tapibench_write_colour_codes(${CMAKE_CURRENT_BINARY_DIR}/generated/colour_codes.inc)
target_include_directories(tapibench_catalogue PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

tapibench_library(spec PUBLIC tapibench::catalogue tapibench_registry PRIVATE yaml-cpp::yaml-cpp opencv::imgproc boost::headers)
# A fused multiply-add rounds differently, and generated inputs must be the same bytes on every machine.
tapibench_build_optimised(spec/generate.cpp spec/scene.cpp spec/digest.cpp OPTIONS ${TAPIBENCH_EXACT_FLOATS})

tapibench_library(inputs PUBLIC tapibench::spec PRIVATE opencv::imgcodecs opencv::imgproc)
tapibench_library(device PUBLIC tapibench::base PRIVATE opencv::core)
add_subdirectory(tap)
if(NOT WIN32)  # It stands in for OpenCV's functions, which only ELF allows.
  add_subdirectory(cvtap)
  set(watchers tapibench-cvtap tapibench-pixels)
endif()
tapibench_library(stats PRIVATE boost::headers)
tapibench_library(result PUBLIC tapibench::device tapibench::stats tapibench_registry PRIVATE nlohmann_json::nlohmann_json)
tapibench_library(observe PUBLIC tapibench::result)
tapibench_library(protocol PUBLIC tapibench::result PRIVATE opencv::core nlohmann_json::nlohmann_json)
tapibench_library(compiler PUBLIC tapibench::spec PRIVATE opencv::imgproc)
include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
set(headers ${PROJECT_SOURCE_DIR}/include/tapibench)
file(GLOB embedded CONFIGURE_DEPENDS compiler/kernels/*.cl compiler/support/*.hpp)
tapibench_embed(${CMAKE_CURRENT_BINARY_DIR}/generated/embedded.inc ${embedded} ${headers}/compiler/runtime.hpp
  ${headers}/ops/lists.hpp ${headers}/ops/helpers.hpp ${headers}/ops/own_kernel.hpp)
target_include_directories(tapibench_compiler PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

tapibench_library(lanes TIMED EXCEPT lanes/registry.cpp PUBLIC tapibench::compiler tapibench::result
  PRIVATE Threads::Threads)

tapibench_library(measure TIMED EXCEPT measure/worker_main.cpp
  PUBLIC tapibench::lanes tapibench::observe tapibench::protocol
  PRIVATE Threads::Threads)
target_compile_definitions(tapibench_measure PRIVATE TAPIBENCH_VERSION="${PROJECT_VERSION}")
# Results are compared across releases by the calibration loads, so their machine code must do the same work.
tapibench_build_optimised(measure/calibration.cpp)

tapibench_library(driver PUBLIC tapibench::inputs tapibench::protocol)

tapibench_library(analysis PUBLIC tapibench::result PRIVATE tapibench::catalogue nlohmann_json::nlohmann_json)
tapibench_library(capture PUBLIC tapibench::observe tapibench::inputs
  PRIVATE tapibench::analysis opencv::imgcodecs opencv::imgproc tapibench_debug_info)
tapibench_library(tune PUBLIC tapibench::result tapibench::spec)
tapibench_library(report PUBLIC tapibench::analysis tapibench::observe tapibench::tune
  PRIVATE nlohmann_json::nlohmann_json)
tapibench_library(cli EXCEPT cli/main.cpp PRIVATE tapibench::capture tapibench::compiler tapibench::driver tapibench::report CLI11::CLI11)
target_compile_definitions(tapibench_cli PRIVATE
  TAPIBENCH_VERSION="${PROJECT_VERSION}" TAPIBENCH_BUILD_TYPE="$<CONFIG>")

# The worker leaves out imgcodecs, whose many libraries would add 150 ms to the start of every process.
add_executable(tapibench-worker measure/worker_main.cpp)
target_link_libraries(tapibench-worker PRIVATE tapibench::measure tapibench_program)
target_compile_definitions(tapibench-worker PRIVATE TAPIBENCH_VERSION="${PROJECT_VERSION}")

add_executable(tapibench cli/main.cpp)
target_link_libraries(tapibench PRIVATE tapibench::cli tapibench_program)
list(APPEND TAPIBENCH_PLUGINS ${TAPIBENCH_LANES})
add_dependencies(tapibench tapibench-worker tapibench-tap ${watchers} ${TAPIBENCH_PLUGINS})
if(TAPIBENCH_PLUGINS)
  install(TARGETS ${TAPIBENCH_PLUGINS} DESTINATION ${TAPIBENCH_PRIVATE_FOLDER})
endif()
