# Makes the library tapibench::NAME of the sources in a folder, where NAME is the folder's own name. It takes those of
# its SUBFOLDERS too. TIMED marks a library whose code runs while the clock does.
function(tapibench_library folder)
  cmake_parse_arguments(ARG "TIMED" "" "SUBFOLDERS;EXCEPT;PUBLIC;PRIVATE" ${ARGN})
  get_filename_component(path ${folder} ABSOLUTE)
  get_filename_component(name ${path} NAME)
  set(patterns . ${ARG_SUBFOLDERS})
  list(TRANSFORM patterns REPLACE "(.+)" "${path}/\\1/*.cpp")
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${patterns})
  list(REMOVE_ITEM sources "" ${ARG_EXCEPT})
  add_library(tapibench_${name} STATIC ${sources})
  add_library(tapibench::${name} ALIAS tapibench_${name})
  target_link_libraries(tapibench_${name} PUBLIC tapibench_sources ${ARG_PUBLIC} PRIVATE fmt::fmt ${ARG_PRIVATE})
  tapibench_build_quickly(tapibench_${name} ${ARG_TIMED})
endfunction()

# An #include names a header by its path under src/, or under include/ if it is installed.
add_library(tapibench_sources INTERFACE)
target_include_directories(tapibench_sources INTERFACE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)

# Makes a library that the program loads when it needs it, and installs it.
function(tapibench_loadable target)
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE tapibench_sources)
  install(TARGETS ${target} DESTINATION ${TAPIBENCH_PRIVATE_FOLDER})
  set_property(GLOBAL APPEND PROPERTY TAPIBENCH_LOADABLES ${target})
endfunction()
