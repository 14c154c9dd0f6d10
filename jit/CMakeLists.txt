sdc_library(sdc_facts SOURCES Facts.cpp USES nlohmann_json::nlohmann_json)

add_library(sdc_jit MODULE
  Asking.cpp ForPython.cpp Hardener.cpp Images.cpp JitLink.cpp Kernels.cpp Launching.cpp
  Loading.cpp Nvrtc.cpp Rebinding.cpp Replaying.cpp Telling.cpp)
target_include_directories(sdc_jit SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(sdc_jit PRIVATE SDCOPT_HOOKS_DRIVER)
# The hook for dlsym needs its tail call.
target_compile_options(sdc_jit PRIVATE -O2)
target_link_libraries(sdc_jit PRIVATE sdc_facts Threads::Threads ${CMAKE_DL_LIBS})
# It is loaded first, and must not choose the program's C++ runtime for it.
target_link_options(sdc_jit PRIVATE -static-libstdc++ -static-libgcc LINKER:-z,nodelete
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
set_target_properties(sdc_jit PROPERTIES CXX_VISIBILITY_PRESET hidden SKIP_BUILD_RPATH ON
  UNITY_BUILD_BATCH_SIZE 0)
