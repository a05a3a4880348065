tapibench_library(ops TIMED PUBLIC tapibench::base opencv::core opencv::imgproc)

# A call's arguments are fetched by index, so light optimisation costs it only nanoseconds.
tapibench_library(catalogue PUBLIC tapibench::ops)
include(${PROJECT_SOURCE_DIR}/cmake/Modules.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/ColourCodes.cmake)
tapibench_write_colour_codes(${CMAKE_CURRENT_BINARY_DIR}/generated/colour_codes.inc)
target_include_directories(tapibench_catalogue PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

tapibench_library(spec PUBLIC tapibench::catalogue
  PRIVATE yaml-cpp::yaml-cpp nlohmann_json::nlohmann_json opencv::imgproc boost::headers)
# A fused multiply-add rounds differently, and generated inputs must be the same bytes on every machine.
tapibench_build_optimised(spec/generate.cpp spec/scene.cpp spec/digest.cpp OPTIONS ${TAPIBENCH_EXACT_FLOATS})

tapibench_library(inputs PUBLIC tapibench::spec PRIVATE opencv::imgcodecs opencv::imgproc)
