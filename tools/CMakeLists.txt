if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/sdcopt/CMakeLists.txt)
  add_subdirectory(sdcopt)
endif()
add_subdirectory(sdctool)
