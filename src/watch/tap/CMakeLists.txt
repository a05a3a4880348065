# Makes a library that stands in for the OpenCL runtime: the tap, or one of the tests'. Each OpenCL function that its
# sources do not define is passed on.
function(tapibench_stand_in target)
  set(tap ${PROJECT_SOURCE_DIR}/src/watch/tap)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${tap}/functions.inc ${ARGN})
  file(READ ${tap}/functions.inc forwarded)
  foreach(source ${ARGN})
    file(READ ${source} code)
    string(REGEX MATCHALL "\n[a-z_]+\\*? cl[A-Z][A-Za-z0-9]+" definitions "${code}")
    foreach(definition ${definitions})
      string(REGEX REPLACE ".* " "" name "${definition}")
      string(REGEX REPLACE "FORWARD\\(${name},[^\n]*" "" forwarded "${forwarded}")
    endforeach()
  endforeach()
  file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/${target}/forwarded.inc CONTENT "${forwarded}")

  add_library(${target} MODULE ${ARGN} ${tap}/forward.cpp ${tap}/runtime.cpp)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${target})
  target_compile_definitions(${target} PRIVATE CL_TARGET_OPENCL_VERSION=200)
  set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_link_libraries(${target} PRIVATE tapibench::os opencl::headers Threads::Threads)
  if(NOT MSVC)
    target_compile_options(${target} PRIVATE -Wno-ignored-attributes)
  endif()
  if(NOT WIN32)
    # Its calls to OpenCL functions stay inside it, and it stays loaded while a driver's threads may call back.
    target_link_options(${target} PRIVATE LINKER:-Bsymbolic LINKER:-z,nodelete)
  endif()
endfunction()

tapibench_stand_in(tapibench-tap ledger.cpp recorder.cpp log_sink.cpp
  watch_kernels.cpp watch_memory.cpp watch_queues.cpp watch_transfers.cpp)
# It is loaded into other people's programs, and must not choose their C++ library for them.
if(MINGW)
  target_link_options(tapibench-tap PRIVATE -static)
elseif(NOT WIN32)
  target_link_libraries(tapibench-tap PRIVATE -static-libstdc++ -static-libgcc)
  target_link_options(tapibench-tap PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endif()
