tapibench_library(. SUBFOLDERS graph lower schedule codegen export PUBLIC tapibench::spec PRIVATE opencv::imgproc)

# The kernels that no rule generates, and the headers that `export` copies.
include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
set(ops ${PROJECT_SOURCE_DIR}/src/pipeline/ops)
file(GLOB embedded CONFIGURE_DEPENDS codegen/kernels/*.cl ${PROJECT_SOURCE_DIR}/src/runtime/*.hpp)
tapibench_embed(${CMAKE_CURRENT_BINARY_DIR}/generated/embedded.inc ${embedded}
  ${ops}/lists.hpp ${ops}/helpers.hpp ${ops}/geometry_helpers.hpp ${ops}/own_kernel.hpp)
target_include_directories(tapibench_compiler PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

# These repeat OpenCV's arithmetic on the host, where no product and sum may be fused that the source keeps apart.
tapibench_build_optimised(graph/interpreter.cpp lower/otsu.cpp OPTIONS ${TAPIBENCH_EXACT_FLOATS})
