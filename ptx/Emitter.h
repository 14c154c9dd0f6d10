// Lifted IR back to PTX, through the NVPTX back end.
#ifndef SDCOPT_PTX_EMITTER_H
#define SDCOPT_PTX_EMITTER_H

#include "ptx/Parser.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/Module.h"

namespace sdc::ptx {

struct RegisterLimit {
  unsigned Count = 0;
  /// It binds this function alone, and not those that it calls.
  bool IsLocal = false;
};
using RegisterLimits = llvm::StringMap<RegisterLimit>;

/// The PTX version that brought local limits.
inline constexpr unsigned LocalLimitsVersion = 88;

/// Source's own text, with a new body for each function of a lifted module.
class Emitted {
public:
  /// Uses up Lifted. Source must outlive the result.
  static llvm::Expected<Emitted> create(const Module &Source,
                                        llvm::Module &Lifted);

  std::string text(const RegisterLimits &Limits) const;

private:
  const Module *Source = nullptr;
  std::string Prologue, Epilogue;
  llvm::StringMap<std::string> Bodies;
};

/// The same in one step.
llvm::Expected<std::string> emit(const Module &Source, llvm::Module &Lifted,
                                 const RegisterLimits &Limits = {});

} // namespace sdc::ptx

#endif
