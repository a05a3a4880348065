add_subdirectory(os)

tapibench_library(base PUBLIC tapibench::os PRIVATE nlohmann_json::nlohmann_json)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/tapibench)
file(RELATIVE_PATH bin_to_data ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/tapibench)
target_compile_definitions(tapibench_base PRIVATE
  TAPIBENCH_BIN_TO_LIB="${bin_to_lib}" TAPIBENCH_BIN_TO_DATA="${bin_to_data}")
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 9)
  target_link_libraries(tapibench_base PRIVATE stdc++fs)
endif()

tapibench_library(stats PRIVATE boost::headers)
