add_subdirectory(sdcopt)
add_subdirectory(sdctool)
