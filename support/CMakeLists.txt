sdc_library(sdc_support
  SOURCES Files.cpp Process.cpp
  USES LLVMSupport Threads::Threads)
