add_subdirectory(sdcopt)
add_subdirectory(sdcopt-ptxas)
add_subdirectory(sdctool)
