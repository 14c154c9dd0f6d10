add_executable(sdctool
  AuditCommand.cpp BenchCommand.cpp CoverageCommand.cpp DefectCommand.cpp InjectCommands.cpp
  Main.cpp MeasureCommand.cpp ModelCommands.cpp PtxCommands.cpp ReportCommand.cpp RunCommand.cpp)
target_link_libraries(sdctool PRIVATE sdc_driver sdc_measure sdc_report CLI11::CLI11)
add_dependencies(sdctool sdc_agent sdc_jit sdc_timer sdcopt-ptxas)
