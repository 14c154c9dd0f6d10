file(GLOB_RECURSE Sources CONFIGURE_DEPENDS *.cpp)
list(FILTER Sources EXCLUDE REGEX "/Plugin\\.cpp$")
sdc_library(sdc_passes SOURCES ${Sources} USES sdc_ptx sdc_predictor LLVMDemangle LLVMIRReader)
sdc_embed(sdc_passes ${PROJECT_SOURCE_DIR}/models/rules.json DefaultRules)
set_target_properties(sdc_passes PROPERTIES UNITY_BUILD_BATCH_SIZE 12)

# Our archives without what they use, since LLVM must be opt's own.
add_library(SdcPasses MODULE Plugin.cpp)
foreach(Archive sdc_passes sdc_predictor sdc_ptx sdc_cubin sdc_support)
  target_link_libraries(SdcPasses PRIVATE $<TARGET_FILE:${Archive}>)
  add_dependencies(SdcPasses ${Archive})
endforeach()
target_link_libraries(SdcPasses PRIVATE sdc_options ${XGBOOST_LIBRARY})
