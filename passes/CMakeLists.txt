# The passes that need nothing but IR. The opt plugin links these objects too.
add_library(sdc_ir_passes OBJECT
  Branches.cpp Calls.cpp Constants.cpp Dataflow.cpp Detours.cpp Draft.cpp Duplication.cpp Eligibility.cpp Features.cpp Flips.cpp Frequency.cpp
  Graph.cpp Handler.cpp HandlerText.cpp Approximations.cpp Footprints.cpp Redundancy.cpp
  Magnitudes.cpp Memory.cpp Opaque.cpp PureCalls.cpp Signature.cpp Survival.cpp)
target_link_libraries(sdc_ir_passes PUBLIC sdc_options)

sdc_library(sdc_passes
  SOURCES Accounting.cpp Exchanges.cpp Misfits.cpp Trials.cpp Waiting.cpp FeatureTable.cpp Fusions.cpp Harden.cpp Mark.cpp Occupancy.cpp
          Options.cpp PlainBuild.cpp Plan.cpp Profile.cpp Reductions.cpp Registers.cpp
          Report.cpp Rounding.cpp Selection.cpp Strides.cpp Timing.cpp Work.cpp
  USES sdc_ir_passes sdc_ptx sdc_predictor LLVMDemangle)

add_library(SdcPasses MODULE Plugin.cpp)
target_link_libraries(SdcPasses PRIVATE sdc_ir_passes sdc_operations)
