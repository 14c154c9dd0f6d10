// The two notes that travel in a module: the user's, that a kernel is exempt,
// and ours, which tells `sdctool audit` what became of each function.
#ifndef SDCOPT_PASSES_INTERFACE_MARK_H
#define SDCOPT_PASSES_INTERFACE_MARK_H

#include "passes/interface/Report.h"
#include "ptx/Parser.h"
#include "runtime/Mailbox.h"

#include "llvm/IR/Module.h"

namespace sdc {

class Session;

/// Keys of FunctionReport::LeftOut that stand for a whole function.
inline constexpr char ExemptReason[] = "exempt in the source",
                      ExcludedReason[] = "excluded by name",
                      NoPolicyReason[] = "policy is none";

/// The functions that hold the annotation of sdcopt_exempt.h.
llvm::StringSet<> exemptFunctions(const ptx::Module &Source);

/// Each is stored as its letter.
enum class Treatment : char {
  Hardened = 'h',
  /// Hardened, in a way that its machine code does not show: it is called
  /// twice, or holds the handler's code itself. No link can have replaced it.
  Vouched = 'v',
  /// It stores nothing and calls nothing, so it cannot corrupt data.
  Empty = 'm',
  Exempt = 'e',
  Excluded = 'x',
  NoPolicy = 'n',
  /// None of its instructions was chosen, or could be.
  Unprotected = 'u',
};

/// The variable that holds the mark. No code refers to it.
inline constexpr llvm::StringLiteral MarkSymbol = SDCOPT_MARK_SYMBOL;

/// Ends the module with a mark, in place of any older one.
llvm::Error addMark(llvm::Module &M, Session &S);

/// The marks of one PTX module or cubin. A linked cubin has one for each unit.
class Marks {
public:
  struct Entry {
    Treatment Given;
    std::string Policy;
  };

  /// Reads the variable's value.
  llvm::Error add(llvm::StringRef Bytes);
  /// Reads its definition, if Source has one.
  llvm::Error add(const ptx::Module &Source);

  /// One entry for each unit that defined Function.
  llvm::ArrayRef<Entry> of(llvm::StringRef Function) const;

private:
  std::map<uint64_t, std::vector<Entry>> ByHash;
};

} // namespace sdc

#endif
