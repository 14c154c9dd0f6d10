// Lifted IR back to PTX, through the NVPTX back end.
#ifndef SDCOPT_PTX_EMITTER_H
#define SDCOPT_PTX_EMITTER_H

#include "ptx/Parser.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/Module.h"

namespace sdc::ptx {

/// Gives Source's own text with a new body for each function still in Lifted,
/// which is used up. RegisterLimits sets `.maxnreg` on the kernels it names.
llvm::Expected<std::string>
emit(const Module &Source, llvm::Module &Lifted,
     const llvm::StringMap<unsigned> &RegisterLimits = {});

} // namespace sdc::ptx

#endif
