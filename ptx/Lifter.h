// PTX to LLVM IR, in the form that ptx/Operation.h describes.
#ifndef SDCOPT_PTX_LIFTER_H
#define SDCOPT_PTX_LIFTER_H

#include "ptx/Parser.h"

#include "llvm/IR/Module.h"

#include <memory>

namespace sdc::ptx {

/// Gives one IR function, in SSA form, for each function of Source.
llvm::Expected<std::unique_ptr<llvm::Module>> lift(const Module &Source,
                                                   llvm::LLVMContext &Context);

} // namespace sdc::ptx

#endif
