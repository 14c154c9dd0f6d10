add_executable(sdctool BenchCommand.cpp InjectCommands.cpp Main.cpp PtxCommands.cpp TrainCommand.cpp)
target_link_libraries(sdctool PRIVATE sdc_measure CLI11::CLI11)
add_dependencies(sdctool sdc_agent)
