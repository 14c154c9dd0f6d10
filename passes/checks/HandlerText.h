// The PTX of the device error handler.
#ifndef SDCOPT_PASSES_CHECKS_HANDLERTEXT_H
#define SDCOPT_PASSES_CHECKS_HANDLERTEXT_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace sdc {

/// How a thread stops its kernel when no host runtime answers.
enum class LastResort : uint8_t {
  /// Prints what it knows, and the program gets cudaErrorAssert.
  Assert,
  /// Prints the same, and traps.
  Print,
  /// Makes no call, and so can say nothing.
  Trap
};

/// Statements that expect %text, %line and %box to be set. They end where the
/// thread may go on. Unless Locating is empty, it fills in the block, the
/// thread and the multiprocessor at %place, instead of the thread's own. A
/// thread in which the predicate GoesOn holds does not wait.
std::string handlerStatements(LastResort Ending, llvm::StringRef Locating = "",
                              llvm::StringRef GoesOn = "");

/// What those statements call; empty for nothing.
llvm::StringRef calleeOf(LastResort Ending);
/// Its declaration, for a module that has none.
llvm::StringRef declarationOf(LastResort Ending);
/// The variables that they use.
std::string variablesOf(LastResort Ending);

/// The variable that %text points to. It tells the user where a check failed.
std::string placeVariable(llvm::StringRef Variable, llvm::StringRef Kernel,
                          llvm::StringRef SourceFile);

} // namespace sdc

#endif
