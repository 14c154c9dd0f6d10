sdc_library(sdc_measure
  SOURCES Bench.cpp Comparability.cpp Coverage.cpp Dataset.cpp KernelTimes.cpp LabelTable.cpp
          Measurement.cpp Measuring.cpp ProgramNames.cpp Running.cpp Summary.cpp Variant.cpp
  USES sdc_driver sdc_injector sdc_passes)

add_library(sdc_timer MODULE timer/Timer.cpp)
target_include_directories(sdc_timer SYSTEM PRIVATE ${CUPTI_INCLUDE_DIR})
target_link_libraries(sdc_timer PRIVATE sdc_options CUDA::cuda_driver ${CMAKE_DL_LIBS})
set_target_properties(sdc_timer PROPERTIES CXX_VISIBILITY_PRESET hidden SKIP_BUILD_RPATH ON)
