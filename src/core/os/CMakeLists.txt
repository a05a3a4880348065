# Each source is compiled alone, so that the tap takes only those that it calls, and no system header reaches another
# folder.
if(WIN32)
  set(system windows)
else()
  set(system posix)
endif()
file(GLOB sources CONFIGURE_DEPENDS ${system}/*.cpp)
list(FILTER sources EXCLUDE REGEX debug_info.cpp$)
add_library(tapibench_os STATIC ${sources})
add_library(tapibench::os ALIAS tapibench_os)
target_link_libraries(tapibench_os PUBLIC tapibench_sources PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(tapibench_os PROPERTIES CXX_VISIBILITY_PRESET hidden)

add_library(tapibench_debug_info STATIC ${system}/debug_info.cpp)
target_link_libraries(tapibench_debug_info PUBLIC tapibench_sources)

# What every program links.
add_library(tapibench_program INTERFACE)

if(WIN32)
  target_compile_definitions(tapibench_os PRIVATE WIN32_LEAN_AND_MEAN _WIN32_WINNT=0x0A00)
  target_link_libraries(tapibench_os PRIVATE boost::headers)
  # Microsoft's linker writes a manifest of its own, and merges this one into it.
  target_sources(tapibench_program INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/windows/program.$<IF:$<BOOL:${MSVC}>,manifest,rc>)
else()
  target_link_libraries(tapibench_debug_info PRIVATE elfutils::dw)
endif()
