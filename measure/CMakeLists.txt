sdc_library(sdc_measure
  SOURCES Bench.cpp Coverage.cpp Dataset.cpp Running.cpp Summary.cpp
  USES sdc_injector sdc_passes sdc_patcher)
