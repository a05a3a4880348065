include(${PROJECT_SOURCE_DIR}/cmake/Library.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/Optional.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/QuickBuild.cmake)

# Each folder uses only those before it. `runtime` is all headers, and comes after `core`.
foreach(folder core pipeline compiler result watch harness cli)
  add_subdirectory(${folder})
endforeach()
