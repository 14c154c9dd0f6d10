// What passes tell each other about a function. It stands in the IR, so that it
// shows in a dump and outlasts a run of `opt`.
#ifndef SDCOPT_PASSES_INTERFACE_NOTES_H
#define SDCOPT_PASSES_INTERFACE_NOTES_H

#include "llvm/IR/Function.h"

#include <string>
#include <vector>

namespace sdc {

/// Function attributes.
namespace note {
/// The name of the scheme that is to protect it.
inline constexpr llvm::StringLiteral Scheme = "sdc-scheme";
/// That scheme has been applied.
inline constexpr llvm::StringLiteral Protected = "sdc-protected";
/// It is protected in a way that its machine code will not show.
inline constexpr llvm::StringLiteral Vouched = "sdc-vouched";
/// Why no scheme is to protect it.
inline constexpr llvm::StringLiteral LeftOut = "sdc-left-out";
/// It is left as it is, and every call of it is repeated.
inline constexpr llvm::StringLiteral CalledTwice = "sdc-called-twice";
/// It, or a callee, stores to memory that other threads can read.
inline constexpr llvm::StringLiteral Stores = "sdc-stores";
/// It, or a callee, may end the thread.
inline constexpr llvm::StringLiteral Exits = "sdc-exits";
/// It must make no call that ptxas cannot see through. Such a call would
/// serialise `wgmma`, and switch `setmaxnreg` off.
inline constexpr llvm::StringLiteral NoCalls = "sdc-no-calls";
/// A kernel that may wait for other blocks, and so needs its occupancy.
inline constexpr llvm::StringLiteral WaitsForBlocks = "sdc-waits-for-blocks";
/// A kernel for which ptxas has a better use for registers than more threads.
inline constexpr llvm::StringLiteral WantsRegisters = "sdc-wants-registers";
/// Some call may give it a constant.
inline constexpr llvm::StringLiteral GivenConstants = "sdc-given-constants";
/// The most registers that it may come to use, whether or not ptxas is told.
inline constexpr llvm::StringLiteral MostRegisters = "sdc-most-registers";
/// A kernel that could use more, and would if its blocks were known to be
/// small.
inline constexpr llvm::StringLiteral CappedByUs = "sdc-capped-by-us";
/// A plain version that is written anew, to round as the protected one does.
inline constexpr llvm::StringLiteral Pinned = "sdc-pinned";
/// A copy of it has failed to fit.
inline constexpr llvm::StringLiteral OneVersion = "sdc-one-version";
/// Why a kernel has no rehearsed version.
inline constexpr llvm::StringLiteral NotRehearsed = "sdc-not-rehearsed";
/// How many of its products now exist only inside an fma.
inline constexpr llvm::StringLiteral Absorbed = "sdc-absorbed";
/// How often it has failed to fit, and why it first did.
inline constexpr llvm::StringLiteral Misfits = "sdc-misfits",
                                     MisfitCause = "sdc-misfit-cause";
/// The percentage of the time that `--sdc-budget` allows which its twins may
/// take, if not all.
inline constexpr llvm::StringLiteral Allowance = "sdc-allowance";
} // namespace note

/// Empty, or 0, if F lacks the note.
llvm::StringRef textOf(const llvm::Function &F, llvm::StringRef Note);
unsigned numberOf(const llvm::Function &F, llvm::StringRef Note);
void setNumber(llvm::Function &F, llvm::StringRef Note, unsigned Number);

struct Warning {
  enum KindType : uint8_t {
    /// It holds only if the function is rewritten.
    Rounding,
    /// The function gets less protection than was asked for.
    Shortfall,
    Other
  } Kind;
  std::string Text;
};

void warn(llvm::Function &F, Warning::KindType Kind, const llvm::Twine &Text);
std::vector<Warning> warningsOf(const llvm::Function &F);

} // namespace sdc

#endif
