# Each header follows those that it includes.
set(Headers
  Mailbox.h Score.h System.h Steps.h Table.h Messages.h Settings.h Shared.h BudgetText.h
  Estimates.h Ledger.h Reports.h Ending.h Watcher.h Api.h Driver.h Budget.h Learning.h Timing.h
  Traffic.h Summary.h Versions.h Arming.h Theatre.h Rehearsal.h Queries.h Dispatch.h
  GraphRehearsal.h Graphs.h Launches.h)
set(Joined ${CMAKE_CURRENT_BINARY_DIR}/HostRuntime.txt)
add_custom_command(OUTPUT ${Joined}
  COMMAND ${CMAKE_COMMAND} -E cat ${Headers} > ${Joined}
  DEPENDS ${Headers}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  VERBATIM)

sdc_library(sdc_runtime SOURCES Check.cpp Text.cpp USES LLVMSupport)
target_include_directories(sdc_runtime SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
sdc_embed(sdc_runtime ${Joined} HostRuntime)

add_library(sdc_api SHARED Library.cpp)
target_link_libraries(sdc_api PRIVATE sdc_options)
set_target_properties(sdc_api PROPERTIES OUTPUT_NAME sdcopt EXPORT_NAME api)
install(TARGETS sdc_api EXPORT sdcopt LIBRARY DESTINATION lib INCLUDES DESTINATION include)
