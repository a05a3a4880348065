# Writes cvtap's wrappers from the signatures in the catalogue's sources. It is a script and no program, so that a
# cross-build runs nothing that it builds.

# Sets `names` to a parameter list's names and `types` to its types, both with commas between.
function(tapibench_split_parameters parameters)
  string(REGEX REPLACE "[^,]*[ &*]([A-Za-z0-9_]+)(,|$)" "\\1\\2" names "${parameters}")
  string(REGEX REPLACE " ?[A-Za-z0-9_]+(,|$)" "\\1" types "${parameters}")
  string(REPLACE "," " " words "${names}")
  foreach(result names types words)
    set(${result} "${${result}}" PARENT_SCOPE)
  endforeach()
endfunction()

function(tapibench_wrap_function returns name parameters)
  tapibench_split_parameters("${parameters}")
  string(REGEX MATCH "^(.*)::(.*)$" scoped "${name}")
  set(scope cv)
  set(own "${name}")
  if(scoped)
    set(scope cv::${CMAKE_MATCH_1})
    set(own ${CMAKE_MATCH_2})
  endif()
  set(head "namespace ${scope} { CV_EXPORTS ${returns} ${own}(${parameters}")
  string(APPEND code "${head}) {\n  TAPIBENCH_FIND_REAL(${returns}, (${types}));\n"
    "  return watch(\"${name}\", \"${words}\", real, ${names});\n} }\n")
  if(opencv_version VERSION_GREATER_EQUAL 4.11 AND parameters MATCHES OutputArray)  # Some have gained a last parameter.
    string(APPEND code "${head}, AlgorithmHint hint) {\n  TAPIBENCH_FIND_REAL(${returns}, (${types}, AlgorithmHint));\n"
      "  return watch(\"${name}\", \"${words} hint\", real, ${names}, hint);\n} }\n")
  endif()
  set(code "${code}" PARENT_SCOPE)
endfunction()

function(tapibench_wrap_member returns name parameters)
  tapibench_split_parameters("${parameters}")
  set(const const)
  if(returns MATCHES "&$")
    set(const "")
  endif()
  foreach(class Mat UMat)
    string(REPLACE UMat ${class} own "${returns}")
    string(APPEND code "namespace cv { ${own} ${class}::${name}(${parameters}) ${const} {\n"
      "  TAPIBENCH_FIND_REAL(${own}, (${const} ${class}&, ${types}));\n"
      "  return watch(\"${class}::${name}\", \"this ${words}\", real, *this, ${names});\n} }\n")
  endforeach()
  set(code "${code}" PARENT_SCOPE)
endfunction()

# A virtual method has no symbol to stand in for, so its class's factory puts the wrapper in its place.
function(tapibench_wrap_method class name parameters)
  tapibench_split_parameters("${parameters}")
  set(id ${class}_${name})
  string(APPEND methods "namespace cv { namespace {\nstd::atomic<void*> real_${id};\n"
    "void wrap_${id}(void* object, ${parameters}) {\n  watch(\"${class}::${name}\", \"this ${words}\", "
    "reinterpret_cast<void (*)(void*, ${types})>(real_${id}.load()), object, ${names});\n} } }\n")
  string(APPEND replacements_${class}
    "  tapibench::cvtap::Method<${types}>::replace(made.get(), &${class}::${name}, wrap_${id}, real_${id});\n")
  set(methods "${methods}" PARENT_SCOPE)
  set(replacements_${class} "${replacements_${class}}" PARENT_SCOPE)
endfunction()

function(tapibench_wrap_factory class name parameters)
  tapibench_split_parameters("${parameters}")
  string(REGEX REPLACE "^cv::" "" name "${name}")
  string(APPEND code "namespace cv { Ptr<${class}> ${name}(${parameters}) {\n"
    "  TAPIBENCH_FIND_REAL(Ptr<${class}>, (${types}));\n"
    "  Ptr<${class}> made = watch(\"${name}\", \"${words}\", real, ${names});\n${replacements_${class}}  return made;\n} }\n")
  set(code "${code}" PARENT_SCOPE)
endfunction()

# ARGN are the optional modules whose headers are there.
function(tapibench_write_wrappers path)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/pipeline/catalogue/*.cpp)
  set(includes "")
  foreach(module imgproc ${ARGN})
    string(APPEND includes "#include <opencv2/${module}.hpp>\n")
    if(NOT module STREQUAL imgproc)
      list(APPEND sources ${PROJECT_SOURCE_DIR}/src/pipeline/catalogue/modules/${module}.cpp)
    endif()
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
  set(text "")
  foreach(source ${sources})
    file(READ ${source} part)
    string(APPEND text "${part}")
  endforeach()
  string(REGEX REPLACE "[ \n]+" " " text "${text}")
  set(methods "")
  set(code "")
  foreach(kinds "SETTER|METHOD" "FUNCTION|WRAPPED|MEMBER|FACTORY")
    set(pattern "TAPIBENCH_(${kinds})\\( ?([^,]+), ([^,]+), \\( ?([^)]+)\\)\\)")
    string(REGEX MATCHALL "${pattern}" declarations "${text}")
    list(REMOVE_DUPLICATES declarations)
    foreach(declaration ${declarations})
      string(REGEX MATCH "${pattern}" declaration "${declaration}")
      set(kind ${CMAKE_MATCH_1})
      set(parts "${CMAKE_MATCH_2}" "${CMAKE_MATCH_3}" "${CMAKE_MATCH_4}")
      if(kind MATCHES "SETTER|METHOD")
        tapibench_wrap_method(${parts})
      elseif(kind STREQUAL MEMBER)
        tapibench_wrap_member(${parts})
      elseif(kind STREQUAL FACTORY)
        if(declaration MATCHES create)
          tapibench_wrap_factory(${parts})
        endif()
      elseif(NOT declaration MATCHES "\\( ?Mat,")  # A small matrix that is returned is recorded where it is used.
        tapibench_wrap_function(${parts})
      endif()
    endforeach()
  endforeach()
  file(GENERATE OUTPUT ${path} CONTENT
    "${includes}#include \"watch/cvtap/wrap.hpp\"\nusing tapibench::cvtap::watch;\n${methods}${code}")
endfunction()
