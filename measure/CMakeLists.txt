sdc_library(sdc_measure
  SOURCES Bench.cpp Coverage.cpp Dataset.cpp LabelTable.cpp Running.cpp Summary.cpp
          Variant.cpp
  USES sdc_injector sdc_passes)
