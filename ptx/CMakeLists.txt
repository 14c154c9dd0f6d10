# What needs no IR, so that the fault injector's agent can link it too.
sdc_library(sdc_cubin
  SOURCES Cubin.cpp LineTable.cpp
  USES sdc_support LLVMObject LLVMDebugInfoDWARF)

sdc_library(sdc_ptx
  SOURCES Assembler.cpp Emitter.cpp Gpus.cpp Instruction.cpp InstructionBuilder.cpp Lexer.cpp
          Lifter.cpp Modifiers.cpp Names.cpp Opcodes.cpp Operation.cpp Parser.cpp SourceLines.cpp
          Stitching.cpp Translation.cpp
  USES sdc_cubin LLVMNVPTXCodeGen LLVMNVPTXDesc LLVMNVPTXInfo LLVMTransformUtils)
