sdc_library(sdc_patcher
  SOURCES sass/CubinEditor.cpp sass/Effects.cpp sass/InstructionSet.cpp sass/Listing.cpp
          sass/sm90/Encoding.cpp sass/sm90/Guards.cpp sass/sm90/Lending.cpp
          sass/sm90/Prologue.cpp sass/sm90/Registers.cpp sass/sm90/Steering.cpp
          sass/sm90/Stretches.cpp sass/sm90/Trampolines.cpp sass/sm90/Usage.cpp
  USES sdc_cubin)

sdc_library(sdc_results
  SOURCES Faults.cpp LaunchSample.cpp Records.cpp Results.cpp Trials.cpp
  USES sdc_support LLVMDemangle)

sdc_library(sdc_injector
  SOURCES Campaign.cpp DefectRuns.cpp DefectText.cpp Gpu.cpp Launcher.cpp Profiling.cpp Ranks.cpp
          WholeProgram.cpp ptx/Declarations.cpp ptx/FaultPass.cpp ptx/Modules.cpp ptx/ProfilePass.cpp
          ptx/Snippets.cpp
  USES sdc_results sdc_passes ${CMAKE_DL_LIBS})
target_include_directories(sdc_injector SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})

add_subdirectory(agent)
