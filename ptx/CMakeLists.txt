# What needs no IR, so that the fault injector's agent can link it too.
sdc_library(sdc_cubin
  SOURCES Cubin.cpp LineTable.cpp
  USES sdc_support LLVMObject LLVMDebugInfoDWARF)

# The opt plugin links these objects against opt's own LLVM.
add_library(sdc_operations OBJECT Instruction.cpp Lexer.cpp Opcodes.cpp Operation.cpp)
target_link_libraries(sdc_operations PUBLIC sdc_options)

sdc_library(sdc_ptx
  SOURCES Assembler.cpp Translation.cpp Emitter.cpp Gpus.cpp Lifter.cpp Names.cpp Parser.cpp SourceLines.cpp
  USES sdc_operations sdc_cubin LLVMNVPTXCodeGen LLVMNVPTXDesc LLVMNVPTXInfo
       LLVMTransformUtils)
