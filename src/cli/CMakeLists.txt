tapibench_library(report PUBLIC tapibench::analysis tapibench::observe tapibench::tune
  PRIVATE tapibench::compiler boost::headers nlohmann_json::nlohmann_json)
tapibench_library(. EXCEPT main.cpp
  PRIVATE tapibench::accelerate tapibench::export tapibench::driver tapibench::profile tapibench::python tapibench::record
  tapibench::report tapibench::verify CLI11::CLI11)
target_compile_definitions(tapibench_cli PRIVATE
  TAPIBENCH_VERSION="${PROJECT_VERSION}" TAPIBENCH_BUILD_TYPE="$<CONFIG>")

add_executable(tapibench main.cpp)
target_link_libraries(tapibench PRIVATE tapibench::cli tapibench_program)
get_property(loadables GLOBAL PROPERTY TAPIBENCH_LOADABLES)
add_dependencies(tapibench tapibench-worker tapibench-tap ${loadables})
