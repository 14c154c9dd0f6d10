sdc_library(sdc_report
  SOURCES Benchmarks.cpp Builds.cpp Campaigns.cpp Coverages.cpp Detections.cpp Inputs.cpp
          Markup.cpp Measurements.cpp Page.cpp Plot.cpp Verdicts.cpp
  USES sdc_measure)
sdc_embed(sdc_report Page.css PageStyle)
