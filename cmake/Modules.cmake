# OpenCV's optional modules. Their ops are always declared, but each module's code is in a plug-in of its own, so that
# a run which does not use it never loads it.
set(modules video features2d objdetect calib3d dnn)
list(TRANSFORM modules REPLACE "(.+)" "catalogue/modules/\\1.cpp" OUTPUT_VARIABLE declarations)
add_library(tapibench_declarations OBJECT ${declarations})
target_compile_definitions(tapibench_declarations PRIVATE TAPIBENCH_DECLARE_ONLY)
target_link_libraries(tapibench_declarations PRIVATE tapibench::ops fmt::fmt)
tapibench_build_quickly(tapibench_declarations "")
target_sources(tapibench_catalogue PRIVATE $<TARGET_OBJECTS:tapibench_declarations>)

# Makes libtapibench-MODULE.so of these sources, if OpenCV has the module as a shared library, and they compile.
macro(tapibench_plugin module)
  if(WIN32 AND OpenCV_SHARED AND TARGET opencv_${module})  # There a library's name has the version in it.
    set(TAPIBENCH_OPENCV_${module} opencv_${module})
  endif()
  find_library(TAPIBENCH_OPENCV_${module} ${CMAKE_SHARED_LIBRARY_PREFIX}opencv_${module}${CMAKE_SHARED_LIBRARY_SUFFIX}
    PATHS ${TAPIBENCH_OPENCV_LIBRARIES} NO_DEFAULT_PATH)
  set(usable FALSE)
  if(TAPIBENCH_MODULES AND TAPIBENCH_OPENCV_${module} AND EXISTS ${TAPIBENCH_OPENCV_INCLUDE}/opencv2/${module}.hpp)
    tapibench_compiles(usable ${module} SOURCES ${ARGN} DEFINES TAPIBENCH_MODULE_OPS=${module}_ops)
  endif()
  if(usable)
    tapibench_loadable(tapibench-${module} ${ARGN})
    target_compile_definitions(tapibench-${module} PRIVATE TAPIBENCH_MODULE_OPS=${module}_ops)
    target_link_libraries(tapibench-${module} PRIVATE tapibench::ops fmt::fmt ${TAPIBENCH_OPENCV_${module}})
    tapibench_build_quickly(tapibench-${module} "")
  else()
    file(REMOVE ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libtapibench-${module}${CMAKE_SHARED_MODULE_SUFFIX})
    message(STATUS "Without OpenCV's ${module} module (libopencv-${module}-dev)")
  endif()
endmacro()

foreach(module ${modules})
  if(opencv_version VERSION_LESS 5 OR module MATCHES "^(video|dnn)$")  # OpenCV 5 has renamed, split or dropped the others.
    tapibench_plugin(${module} catalogue/modules/${module}.cpp catalogue/modules/entry.cpp)
  endif()
endforeach()
tapibench_plugin(videoio inputs/videoio/plugin.cpp)
