sdc_library(sdc_driver
  SOURCES Audit.cpp CommandLine.cpp Compile.cpp Freshness.cpp GraphCalls.cpp HookedNvcc.cpp Hooks.cpp
          Job.cpp Module.cpp Nvcc.cpp Plan.cpp ReportFiles.cpp StandIn.cpp Supervisor.cpp Unseen.cpp
          Words.cpp
  USES sdc_passes sdc_runtime sdc_support)
