sdc_library(sdc_driver
  SOURCES Audit.cpp CommandLine.cpp Compile.cpp Freshness.cpp GraphCalls.cpp HookedNvcc.cpp Hooks.cpp
          Job.cpp LinkTime.cpp Module.cpp Nvcc.cpp Plan.cpp PtxasCall.cpp ReportFiles.cpp
          RunEnvironment.cpp RunFolder.cpp RunStandIn.cpp StandIn.cpp Supervisor.cpp Unseen.cpp Words.cpp
  USES sdc_facts sdc_passes sdc_runtime sdc_support)
