if(WIN32)  # The Python package is for Linux.
  return()
endif()

# It links no OpenCV, since the Python process has its own.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
tapibench_loadable(tapibench-binding ${sources} ../swap/board_file.cpp ../swap/judge.cpp)
target_link_libraries(tapibench-binding PRIVATE tapibench::os tapibench::stats opencl::headers Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(tapibench-binding PRIVATE ${TAPIBENCH_EXACT_FLOATS})
set_target_properties(tapibench-binding PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_link_options(tapibench-binding PRIVATE LINKER:--no-undefined LINKER:-z,nodelete LINKER:--exclude-libs,ALL)
tapibench_build_quickly(tapibench-binding TIMED)
