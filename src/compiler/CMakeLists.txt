tapibench_library(. SUBFOLDERS graph lower schedule codegen strips assemble PUBLIC tapibench::catalogue PRIVATE opencv::imgproc)

# The kernels that no rule generates.
include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
file(GLOB kernels CONFIGURE_DEPENDS codegen/kernels/*.cl codegen/kernels/*.cu)
tapibench_embed(${CMAKE_CURRENT_BINARY_DIR}/generated/kernel_files.inc ${kernels})
target_include_directories(tapibench_compiler PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

# These repeat OpenCV's arithmetic on the host, where no product and sum may be fused that the source keeps apart.
tapibench_build_optimised(graph/interpreter.cpp lower/otsu.cpp OPTIONS ${TAPIBENCH_EXACT_FLOATS})
