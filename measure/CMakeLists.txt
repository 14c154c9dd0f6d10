sdc_library(sdc_measure
  SOURCES Bench.cpp Comparability.cpp Coverage.cpp Dataset.cpp LabelTable.cpp
          ProgramNames.cpp Running.cpp Summary.cpp Variant.cpp
  USES sdc_injector sdc_passes)
