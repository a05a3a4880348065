find_package(benchmark REQUIRED)

add_executable(tapibench-reference reference.cpp)
target_link_libraries(tapibench-reference PRIVATE benchmark::benchmark opencv::core opencv::imgproc opencv::imgcodecs)

# Exporting searches for schedules on the device, so this is built only when it is asked for.
foreach(name camera_to_network canny document motion)
  add_custom_command(OUTPUT ${name}.hpp COMMAND tapibench export ${name} -o ${name}.hpp DEPENDS tapibench)
  list(APPEND headers ${name}.hpp)
endforeach()
add_executable(tapibench-exported EXCLUDE_FROM_ALL exported.cpp ${headers})
target_include_directories(tapibench-exported PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(tapibench-exported PRIVATE opencv::core opencv::imgproc opencv::imgcodecs)
