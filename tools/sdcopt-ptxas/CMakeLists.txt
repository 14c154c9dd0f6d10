add_executable(sdcopt-ptxas Main.cpp)
target_link_libraries(sdcopt-ptxas PRIVATE sdc_driver)
