if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "SDCOPT_FUZZ needs clang, for libFuzzer")
endif()
target_compile_options(sdc_options INTERFACE -gline-tables-only -fno-sanitize-recover=all
  -fsanitize=address,undefined,float-cast-overflow,fuzzer-no-link)
target_compile_definitions(sdc_options INTERFACE _GLIBCXX_ASSERTIONS)
target_link_options(sdc_options INTERFACE -fsanitize=address,undefined)

foreach(Name Ptx Cubin Results Model)
  string(TOLOWER fuzz-${Name} Target)
  add_executable(${Target} ${Name}Fuzzer.cpp)
  target_link_libraries(${Target} PRIVATE sdc_driver sdc_report)
  target_link_options(${Target} PRIVATE -fsanitize=fuzzer)
endforeach()
