find_package(benchmark REQUIRED)

add_executable(tapibench-reference reference.cpp)
target_link_libraries(tapibench-reference PRIVATE benchmark::benchmark opencv::core opencv::imgproc opencv::imgcodecs)

add_executable(tapibench-loops loops.cpp)
target_compile_options(tapibench-loops PRIVATE -g)
target_link_libraries(tapibench-loops PRIVATE opencv::core opencv::imgproc)

# Exporting searches for schedules on the device, so this is built only when it is asked for.
set(TAPIBENCH_BENCH_DEVICE auto CACHE STRING "The device that the benchmarks' headers are exported for")
foreach(name camera_to_network canny document motion)
  set(export tapibench export ${name} --device ${TAPIBENCH_BENCH_DEVICE})
  add_custom_command(OUTPUT ${name}.hpp COMMAND ${export} -o ${name}.hpp DEPENDS tapibench)
  add_custom_command(OUTPUT any_size/${name}.hpp COMMAND ${CMAKE_COMMAND} -E make_directory any_size
    COMMAND ${export} --any-size -o any_size/${name}.hpp DEPENDS tapibench)
  list(APPEND headers ${name}.hpp)
  list(APPEND any_size_headers any_size/${name}.hpp)
endforeach()
add_executable(tapibench-exported EXCLUDE_FROM_ALL exported.cpp ${headers})
target_include_directories(tapibench-exported PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(tapibench-exported PRIVATE opencv::core opencv::imgproc opencv::imgcodecs)
add_executable(tapibench-exported-any-size EXCLUDE_FROM_ALL exported.cpp ${any_size_headers})
target_include_directories(tapibench-exported-any-size PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/any_size)
target_link_libraries(tapibench-exported-any-size PRIVATE opencv::core opencv::imgproc opencv::imgcodecs)

find_path(TAPIBENCH_HALIDE_INCLUDE Halide.h PATH_SUFFIXES halide14)
find_library(TAPIBENCH_HALIDE NAMES Halide14 Halide)
if(TAPIBENCH_HALIDE_INCLUDE AND TAPIBENCH_HALIDE)
  add_executable(tapibench-halide-generate EXCLUDE_FROM_ALL halide/generate.cpp)
  target_include_directories(tapibench-halide-generate SYSTEM PRIVATE ${TAPIBENCH_HALIDE_INCLUDE})
  target_link_libraries(tapibench-halide-generate PRIVATE ${TAPIBENCH_HALIDE} opencv::core opencv::imgproc)
  add_custom_command(OUTPUT halide_pipelines.o COMMAND ${CMAKE_COMMAND} -E make_directory objects
    COMMAND tapibench-halide-generate objects COMMAND ${CMAKE_LINKER} -r objects/*.o -o halide_pipelines.o
    DEPENDS tapibench-halide-generate)
  add_executable(tapibench-halide EXCLUDE_FROM_ALL halide/time.cpp halide_pipelines.o ${headers})
  target_include_directories(tapibench-halide PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_include_directories(tapibench-halide SYSTEM PRIVATE ${TAPIBENCH_HALIDE_INCLUDE})
  target_link_libraries(tapibench-halide PRIVATE opencv::core opencv::imgproc opencv::imgcodecs tapibench::os)
  set_target_properties(tapibench-halide PROPERTIES ENABLE_EXPORTS TRUE)
endif()
