add_executable(sdcopt Main.cpp)
target_link_libraries(sdcopt PRIVATE sdc_driver)
