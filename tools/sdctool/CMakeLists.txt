add_executable(sdctool Main.cpp PtxCommands.cpp)
target_link_libraries(sdctool PRIVATE sdc_passes CLI11::CLI11)
target_precompile_headers(sdctool PRIVATE <CLI/CLI.hpp>)
