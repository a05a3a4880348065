# What any library that stands in for the OpenCL runtime needs. The tests' faulty runtime uses it too.
add_library(tapibench_forward OBJECT forward.cpp runtime.cpp)
set_target_properties(tapibench_forward PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(tapibench_forward PUBLIC .)
target_compile_definitions(tapibench_forward PUBLIC CL_TARGET_OPENCL_VERSION=200)
target_compile_options(tapibench_forward PUBLIC -fvisibility=hidden -fvisibility-inlines-hidden -Wno-ignored-attributes)
target_link_libraries(tapibench_forward PUBLIC opencl::headers ${CMAKE_DL_LIBS} Threads::Threads)
# Its calls to OpenCL functions stay inside it, and it stays loaded while a driver's threads may call back.
target_link_options(tapibench_forward PUBLIC LINKER:-Bsymbolic LINKER:-z,nodelete)

add_library(tapibench-tap MODULE ledger.cpp recorder.cpp log_sink.cpp
  watch_kernels.cpp watch_memory.cpp watch_queues.cpp watch_transfers.cpp)
target_include_directories(tapibench-tap PRIVATE ${PROJECT_SOURCE_DIR}/include)
# It is preloaded into other people's programs, and must not choose their C++ library for them.
target_link_libraries(tapibench-tap PRIVATE tapibench_forward -static-libstdc++ -static-libgcc)
target_link_options(tapibench-tap PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
