# OpenCV's optional modules. Their ops are always declared, but each module's code is in a plug-in of its own, so that
# a run which does not use it never loads it.
set(modules video features2d objdetect calib3d dnn)
list(TRANSFORM modules REPLACE "(.+)" "catalogue/modules/\\1.cpp" OUTPUT_VARIABLE declarations)
add_library(tapibench_declarations OBJECT ${declarations})
target_compile_definitions(tapibench_declarations PRIVATE TAPIBENCH_DECLARE_ONLY)
target_link_libraries(tapibench_declarations PRIVATE tapibench::ops fmt::fmt)
tapibench_build_quickly(tapibench_declarations "")
target_sources(tapibench_catalogue PRIVATE $<TARGET_OBJECTS:tapibench_declarations>)

# A plug-in keeps its name from OpenCV 4. ops::name_in_opencv_5 has the same table.
set(features2d_in_opencv_5 features)
set(objdetect_in_opencv_5 xobjdetect)
set(calib3d_in_opencv_5 stereo)

# Makes libtapibench-MODULE.so of these sources, if OpenCV has the module as a shared library, and they compile.
macro(tapibench_plugin module)
  set(library ${module})
  if(opencv_version VERSION_GREATER_EQUAL 5 AND DEFINED ${module}_in_opencv_5)
    set(library ${${module}_in_opencv_5})
  endif()
  if(WIN32 AND OpenCV_SHARED AND TARGET opencv_${library})  # There a library's name has the version in it.
    set(TAPIBENCH_OPENCV_${module} opencv_${library})
  endif()
  find_library(TAPIBENCH_OPENCV_${module} ${CMAKE_SHARED_LIBRARY_PREFIX}opencv_${library}${CMAKE_SHARED_LIBRARY_SUFFIX}
    PATHS ${TAPIBENCH_OPENCV_LIBRARIES} NO_DEFAULT_PATH)
  set(usable FALSE)
  if(TAPIBENCH_MODULES AND TAPIBENCH_OPENCV_${module} AND EXISTS ${TAPIBENCH_OPENCV_INCLUDE}/opencv2/${library}.hpp)
    tapibench_compiles(usable ${module} SOURCES ${ARGN} DEFINES TAPIBENCH_MODULE_OPS=${module}_ops)
  endif()
  if(usable)
    tapibench_loadable(tapibench-${module} ${ARGN})
    target_compile_definitions(tapibench-${module} PRIVATE TAPIBENCH_MODULE_OPS=${module}_ops)
    target_link_libraries(tapibench-${module} PRIVATE tapibench::ops fmt::fmt ${TAPIBENCH_OPENCV_${module}})
    tapibench_build_quickly(tapibench-${module} "")
  else()
    file(REMOVE ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libtapibench-${module}${CMAKE_SHARED_MODULE_SUFFIX})
    message(STATUS "Without OpenCV's ${library} module")
  endif()
endmacro()

foreach(module ${modules})
  tapibench_plugin(${module} catalogue/modules/${module}.cpp catalogue/modules/entry.cpp)
endforeach()
tapibench_plugin(videoio inputs/videoio/plugin.cpp)
