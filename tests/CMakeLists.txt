find_package(GTest REQUIRED)
find_program(SDCOPT_LIT lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)

file(GLOB UnitTests CONFIGURE_DEPENDS unit/*.cpp)
add_executable(sdc_unit_tests ${UnitTests})
target_link_libraries(sdc_unit_tests PRIVATE
  sdc_driver sdc_measure sdc_patcher GTest::gmock_main)
set_target_properties(sdc_unit_tests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_test(NAME unit COMMAND sdc_unit_tests --gtest_brief=1)
add_test(NAME end-to-end
  COMMAND ${SDCOPT_LIT} -v --show-unsupported ${CMAKE_CURRENT_BINARY_DIR})

add_executable(patch-cubin tools/PatchCubin.cpp)
target_link_libraries(patch-cubin PRIVATE sdc_injector sdc_patcher)
set_target_properties(patch-cubin PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)

add_library(SpareLoads MODULE ${PROJECT_SOURCE_DIR}/examples/SpareLoads.cpp)
target_link_libraries(SpareLoads PRIVATE sdc_options)
