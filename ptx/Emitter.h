// Lifted IR back to PTX, through the NVPTX back end.
#ifndef SDCOPT_PTX_EMITTER_H
#define SDCOPT_PTX_EMITTER_H

#include "ptx/Parser.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/Module.h"

namespace sdc::ptx {

/// The PTX version that brought `.local_maxnreg`.
inline constexpr unsigned LocalLimitsVersion = 88;

/// The text of each function's body, by its name, but for those that keep
/// theirs.
using Bodies = llvm::StringMap<std::string>;

/// The slow part of emitting. It leaves Lifted as it is.
llvm::Expected<Bodies> generateBodies(const llvm::Module &Lifted);

/// Whether to write the functions that are copies of others.
enum class Copies { Keep, Omit };

/// Source's own text, with those bodies and with what Lifted's attributes and
/// metadata add.
std::string stitch(const Module &Source, const llvm::Module &Lifted,
                   const Bodies &Generated, Copies Wanted = Copies::Keep);

/// Both steps.
llvm::Expected<std::string> emit(const Module &Source,
                                 const llvm::Module &Lifted);

} // namespace sdc::ptx

#endif
