# The program finds the rest relative to itself, so the tree can be moved.
set(data ${CMAKE_INSTALL_DATADIR}/tapibench)
install(TARGETS tapibench DESTINATION ${CMAKE_INSTALL_BINDIR})
install(TARGETS tapibench-worker tapibench-tap DESTINATION ${TAPIBENCH_PRIVATE_FOLDER})
install(DIRECTORY pipelines DESTINATION ${data})
install(DIRECTORY python/tapibench DESTINATION ${data}/python PATTERN __pycache__ EXCLUDE)
install(PROGRAMS scripts/plot.py scripts/board-ci.sh DESTINATION ${data})
install(FILES include/tapibench/lanes/peer.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tapibench/lanes)
install(FILES docs/result.schema.json DESTINATION ${data})
install(FILES README.md CHANGELOG.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR} FILES_MATCHING PATTERN *.md PATTERN *.png)

if(WIN32)  # Where links need privileges.
  file(COPY pipelines DESTINATION ${PROJECT_BINARY_DIR})
  return()
endif()

install(FILES docs/tapibench.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES scripts/completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME tapibench)
file(RELATIVE_PATH plot_script ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/tapibench/plot.py)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links)
file(CREATE_LINK ${plot_script} ${PROJECT_BINARY_DIR}/links/tapibench-plot SYMBOLIC)
install(DIRECTORY ${PROJECT_BINARY_DIR}/links/ DESTINATION ${CMAKE_INSTALL_BINDIR})
# So that bundled pipelines go by name in the build folder too.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/pipelines ${PROJECT_BINARY_DIR}/pipelines SYMBOLIC)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The tapibench maintainers")
set(CPACK_PACKAGE_FILE_NAME tapibench-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION "Runs image pipelines on the CPU and on OpenCL, and explains the difference.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# These are loaded at run time, and it works without them.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ocl-icd-libopencl1 | libopencl1, python3-matplotlib")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "opencl-icd")
include(CPack)
