# Helpers that every folder's CMakeLists.txt uses.

add_library(sdc_options INTERFACE)
target_include_directories(sdc_options INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(sdc_options SYSTEM INTERFACE
  ${LLVM_INCLUDE_DIRS} ${PROJECT_BINARY_DIR}/generated)
target_compile_definitions(sdc_options INTERFACE SDCOPT_VERSION="${PROJECT_VERSION}")
target_compile_options(sdc_options INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers -ffunction-sections -fdata-sections
  $<$<BOOL:${SDCOPT_WERROR}>:-Werror>)
# GPU nodes seldom have LLVM or what it links, so unused libraries are dropped.
target_link_options(sdc_options INTERFACE LINKER:--gc-sections LINKER:--as-needed)

# sdc_library(NAME SOURCES files... [USES targets...])
function(sdc_library Name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_library(${Name} STATIC ${ARG_SOURCES})
  target_link_libraries(${Name} PUBLIC sdc_options ${ARG_USES})
endfunction()

# sdc_embed(TARGET FILE NAME) lets TARGET write
#   const unsigned char Data[] = {
#   #include "NAME.inc"
#   };
# which holds the bytes of FILE and then a zero.
function(sdc_embed Target File Name)
  get_filename_component(File ${File} ABSOLUTE)
  set(Output ${PROJECT_BINARY_DIR}/generated/${Name}.inc)
  add_custom_command(OUTPUT ${Output}
    COMMAND ${CMAKE_COMMAND} -DINPUT=${File} -DOUTPUT=${Output}
            -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    DEPENDS ${File} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    VERBATIM)
  target_sources(${Target} PRIVATE ${Output})
endfunction()
