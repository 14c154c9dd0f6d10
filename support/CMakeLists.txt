sdc_library(sdc_support
  SOURCES Csv.cpp Files.cpp Json.cpp Process.cpp Toolkit.cpp VersionNames.cpp
  USES LLVMSupport LLVMDemangle nlohmann_json::nlohmann_json Threads::Threads)
