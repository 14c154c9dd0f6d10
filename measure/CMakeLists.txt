sdc_library(sdc_measure
  SOURCES Coverage.cpp Dataset.cpp
  USES sdc_injector sdc_passes sdc_patcher)
