# Finds a program's frame loop: here while it runs, and later in its log.
add_library(tapibench_loop STATIC loop.cpp)
target_link_libraries(tapibench_loop PUBLIC tapibench_sources)
set_target_properties(tapibench_loop PROPERTIES CXX_VISIBILITY_PRESET hidden)

if(WIN32)  # The rest stands in for OpenCV's functions, which only ELF allows.
  return()
endif()

set(catalogue ${PROJECT_SOURCE_DIR}/src/pipeline/catalogue)
file(GLOB declarations CONFIGURE_DEPENDS ${catalogue}/*.cpp)
set(found "")
foreach(module video features2d objdetect calib3d dnn)
  if(TARGET tapibench-${module})
    list(APPEND found ${module})
    list(APPEND declarations ${catalogue}/modules/${module}.cpp)
  endif()
endforeach()

# The preprocessor lists the catalogue's signatures, so a cross-build still runs nothing that it builds. With -E, this
# library's one object file is that output.
add_library(tapibench_signatures OBJECT ${declarations})
target_compile_options(tapibench_signatures PRIVATE -E -P)
target_compile_definitions(tapibench_signatures PRIVATE TAPIBENCH_LIST_SIGNATURES)
target_include_directories(tapibench_signatures PRIVATE $<TARGET_PROPERTY:tapibench_catalogue,INCLUDE_DIRECTORIES>)
set_target_properties(tapibench_signatures PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 EXPORT_COMPILE_COMMANDS OFF)
set(lister ${PROJECT_SOURCE_DIR}/cmake/ListSignatures.cmake)
add_custom_command(OUTPUT signatures.inc VERBATIM
  COMMAND ${CMAKE_COMMAND} "-DPREPROCESSED=$<TARGET_OBJECTS:tapibench_signatures>" -DLIST=signatures.inc -P ${lister}
  DEPENDS tapibench_signatures $<TARGET_OBJECTS:tapibench_signatures> ${lister})

tapibench_loadable(tapibench-cvtap accelerating.cpp call.cpp direct_calls.cpp laps.cpp mangled_names.cpp methods.cpp
  modules.cpp overloads.cpp pixel_file.cpp regions.cpp runtime.cpp script_call.cpp script_catalogue.cpp
  script_hooks.cpp sites.cpp transfers.cpp
  values.cpp wrappers.cpp signatures.inc)
target_include_directories(tapibench-cvtap PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(tapibench-cvtap SYSTEM PRIVATE $<TARGET_PROPERTY:opencv::core,INTERFACE_INCLUDE_DIRECTORIES>)
list(TRANSFORM found PREPEND TAPIBENCH_HAS_)
# CVAPI_EXPORTS makes what OpenCV's headers declare visible, and so the wrappers.
target_compile_definitions(tapibench-cvtap PRIVATE NDEBUG CVAPI_EXPORTS ${found})
# A wrapper finds its own name from an address inside it, so no function may be split in two, as -O2 would.
target_compile_options(tapibench-cvtap PRIVATE -O1 -fvisibility=hidden -fvisibility-inlines-hidden)
# It is loaded into every child of a user's program, so it may need nothing of OpenCV's, nor choose their C++ library.
# The unwinder stays shared, since their exceptions pass through it.
target_link_libraries(tapibench-cvtap PRIVATE tapibench::os tapibench_loop boost::headers -static-libstdc++ -shared-libgcc)
target_link_options(tapibench-cvtap PRIVATE LINKER:--no-undefined LINKER:--exclude-libs,ALL LINKER:-z,nodelete
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# Where regions.cpp declares a class of OpenCV's for itself, no other file's declaration may be beside it.
set_source_files_properties(regions.cpp wrappers.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(tapibench-cvtap PROPERTIES UNITY_BUILD ${TAPIBENCH_QUICK_BUILD} UNITY_BUILD_BATCH_SIZE 0)

tapibench_loadable(tapibench-pixels pixels.cpp)
target_link_libraries(tapibench-pixels PRIVATE tapibench::ops fmt::fmt)
tapibench_build_quickly(tapibench-pixels "")

configure_file(python/sitecustomize.py ${PROJECT_BINARY_DIR}/python/sitecustomize.py COPYONLY)
install(FILES python/sitecustomize.py DESTINATION ${CMAKE_INSTALL_LIBDIR}/tapibench/python)
# It loads the Python package under another name, since the program may import a release of its own.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/python/tapibench ${PROJECT_BINARY_DIR}/python/_tapibench SYMBOLIC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/python/tapibench/ DESTINATION ${CMAKE_INSTALL_LIBDIR}/tapibench/python/_tapibench
  PATTERN __pycache__ EXCLUDE PATTERN plot EXCLUDE)
