# Machine code for sm_90, and PTX that the driver compiles for any other GPU.
set(Judge ${CMAKE_CURRENT_BINARY_DIR}/Judge.fatbin)
add_custom_command(OUTPUT ${Judge}
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++17 -fatbin -I${PROJECT_SOURCE_DIR}
          -gencode=arch=compute_75,code=sm_90 -gencode=arch=compute_75,code=compute_75
          ${CMAKE_CURRENT_SOURCE_DIR}/Judge.cu -o ${Judge}
  DEPENDS Judge.cu Surveys.cuh ../Control.h ${PROJECT_SOURCE_DIR}/runtime/Mailbox.h
  VERBATIM)

add_library(sdc_agent MODULE
  Callbacks.cpp DefectWorker.cpp Graphs.cpp Helpers.cpp Launches.cpp PtxTarget.cpp
  ReplayWorker.cpp SassTarget.cpp Snapshot.cpp Target.cpp ThreadTally.cpp TrialRunner.cpp
  WholeProgramWorker.cpp Worker.cpp)
sdc_embed(sdc_agent ${Judge} Judge)
target_include_directories(sdc_agent SYSTEM PRIVATE ${CUPTI_INCLUDE_DIR})
target_link_libraries(sdc_agent PRIVATE
  sdc_patcher sdc_results CUDA::cuda_driver ${CMAKE_DL_LIBS})
# The program may hold an LLVM of its own, and must never find the driver's stub.
target_link_options(sdc_agent PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(sdc_agent PROPERTIES
  CXX_VISIBILITY_PRESET hidden SKIP_BUILD_RPATH ON)
