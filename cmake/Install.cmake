# `cmake --install` and CPack give a tree that can be moved, and that needs only
# glibc, the C++ runtime, zlib and the CUDA toolkit from the machine.
include(CMakePackageConfigHelpers)

set(Programs sdcopt sdcopt-ptxas sdctool)
set_target_properties(${Programs} PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/sdcopt")
foreach(Program ${Programs})
  # Unlike a RUNPATH, an RPATH also serves XGBoost's own dependencies.
  target_link_options(${Program} PRIVATE LINKER:--disable-new-dtags)
endforeach()

add_library(sdc_headers INTERFACE)
set_target_properties(sdc_headers PROPERTIES EXPORT_NAME headers)
install(TARGETS ${Programs} sdc_headers EXPORT sdcopt RUNTIME_DEPENDENCY_SET Libraries
  RUNTIME DESTINATION bin INCLUDES DESTINATION include)
# sdctool looks for these in ../lib, whatever the distribution's habit.
install(TARGETS sdc_agent sdc_jit sdc_timer LIBRARY DESTINATION lib)
set_target_properties(sdc_agent sdc_timer PROPERTIES
  INSTALL_RPATH "$ORIGIN/sdcopt" BUILD_WITH_INSTALL_RPATH ON)
if(CMAKE_CXX_COMPILER MATCHES "-conda-")
  # They are loaded into programs that hold the system's older C++ runtime.
  target_link_options(sdc_agent PRIVATE -static-libstdc++)
  target_link_options(sdc_timer PRIVATE -static-libstdc++)
endif()
# The system's own C++ runtime is left to the system, but conda's is newer.
install(RUNTIME_DEPENDENCY_SET Libraries
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so"
  POST_EXCLUDE_REGEXES "^(/usr)?/lib.*/lib(stdc\\+\\+|gcc_s|z)\\.so"
  LIBRARY DESTINATION lib/sdcopt)

install(DIRECTORY driver/include/ runtime/include/ DESTINATION include)
install(DIRECTORY docs/ DESTINATION share/doc/sdcopt)
install(FILES LICENSE DESTINATION share/doc/sdcopt)
# The terms of what is linked in or copied, where Debian keeps them.
foreach(Package llvm-22-dev libxgboost0 libdmlc0 libzstd1 libgomp1 nlohmann-json3-dev
                libcli11-dev)
  file(REAL_PATH /usr/share/doc/${Package}/copyright Terms)
  install(FILES ${Terms} DESTINATION share/doc/sdcopt/licences RENAME ${Package} OPTIONAL)
endforeach()

write_basic_package_version_file(sdcoptConfigVersion.cmake
  COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
install(EXPORT sdcopt NAMESPACE sdcopt:: FILE sdcoptTargets.cmake
  DESTINATION lib/cmake/sdcopt)
install(FILES cmake/sdcoptConfig.cmake ${PROJECT_BINARY_DIR}/sdcoptConfigVersion.cmake
  DESTINATION lib/cmake/sdcopt)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME sdcopt-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
include(CPack)
