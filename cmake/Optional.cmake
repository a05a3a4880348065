# Sets `result` to whether the sources of an optional part compile with the headers in FOLDERS. One that does not, as
# with a release of its library that has changed a signature, is left out with a warning, and the rest is still built.
function(tapibench_compiles result part)
  cmake_parse_arguments(ARG "" "" "SOURCES;FOLDERS;DEFINES" ${ARGN})
  set(cached TAPIBENCH_COMPILES_${part})
  set(text "")
  foreach(source ${ARG_SOURCES})
    get_filename_component(source ${source} ABSOLUTE)
    string(APPEND text "#include \"${source}\"\n")
  endforeach()
  # Only a success is remembered, so that a failure is tried again, and warned of again, whenever CMake runs.
  string(MD5 setup "${text};${ARG_FOLDERS};${TAPIBENCH_OPENCV_INCLUDE};${opencv_version}")
  set(compiles TRUE)
  if(NOT "${${cached}}" STREQUAL setup)
    set(trial ${PROJECT_BINARY_DIR}/optional/${part})
    file(WRITE ${trial}.cpp "${text}")
    set(folders ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include ${TAPIBENCH_OPENCV_INCLUDE} ${OpenCV_INCLUDE_DIRS}
      ${TAPIBENCH_OPENCL_INCLUDE} ${ARG_FOLDERS})
    get_directory_property(options COMPILE_OPTIONS)
    get_directory_property(defines COMPILE_DEFINITIONS)
    list(APPEND defines ${ARG_DEFINES})
    list(TRANSFORM defines PREPEND -D)
    list(FILTER options EXCLUDE REGEX "^\\$<")  # Warnings as errors, for one.
    set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
    try_compile(TAPIBENCH_TRIAL ${trial} SOURCES ${trial}.cpp CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${folders}"
      COMPILE_DEFINITIONS ${options} ${defines} OUTPUT_VARIABLE output)
    set(compiles ${TAPIBENCH_TRIAL})
    if(compiles)
      set(${cached} ${setup} CACHE INTERNAL "")
    else()
      file(WRITE ${trial}.log "${output}")
      message(WARNING "The ${part} plug-in does not compile with the library that was found, so it is left out. "
                      "The compiler's messages are in ${trial}.log.")
    endif()
  endif()
  set(${result} ${compiles} PARENT_SCOPE)
endfunction()
