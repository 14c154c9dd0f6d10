// Asks ptxas what it makes of a module.
#ifndef SDCOPT_PTX_ASSEMBLER_H
#define SDCOPT_PTX_ASSEMBLER_H

#include "ptx/Parser.h"
#include "ptx/Translation.h"

#include "llvm/ADT/StringMap.h"

namespace sdc::ptx {

struct Assembler {
  std::string Ptxas;
  std::string Architecture;
  std::vector<std::string> Flags;

  /// Whether functions are compiled apart, to be linked later.
  bool relocatable() const;
  /// Whether one of the flags is among Names, with one dash or two.
  bool has(std::initializer_list<llvm::StringRef> Names) const;
  /// The value of `--maxrregcount`, or 0.
  unsigned registerLimit() const;
};

struct Assembled {
  /// For each kernel, and each function that is compiled apart.
  llvm::StringMap<unsigned> Registers, StackBytes;
  /// For each function, but only under `--verbose`.
  llvm::StringMap<unsigned> FrameBytes;
  llvm::StringMap<MachineCode> Code;
  /// What ptxas printed.
  std::string Messages;
  uint64_t ConstantBytes = 0;
};

/// If ptxas refuses the module, the error is its message, with Source's file
/// and lines.
llvm::Expected<Assembled> assemble(const Module &Source, const Assembler &How);

/// A run of ptxas with exactly the flags given, and so without Code.
struct Trial : Assembled {
  /// Empty if ptxas refused the module.
  std::string Image;
  /// The name that Messages has for the input.
  std::string Path;
};
llvm::Expected<Trial> tryAssembling(llvm::StringRef Text, const Assembler &How);

} // namespace sdc::ptx

#endif
