// Errors that users can cause travel as llvm::Error, worded for them.
#ifndef SDCOPT_SUPPORT_ERROR_H
#define SDCOPT_SUPPORT_ERROR_H

#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"

namespace sdc {

inline llvm::Error fail(const llvm::Twine &Message) {
  return llvm::createStringError(Message);
}

/// An error in the form compilers use: "FILE:LINE: cause".
inline llvm::Error failAt(llvm::StringRef File, size_t Line,
                          const llvm::Twine &Cause) {
  return fail(File + ":" + llvm::Twine(Line) + ": " + Cause);
}

} // namespace sdc

/// Returns from the enclosing function if Expr, an llvm::Error, is a failure.
#define SDC_CHECK(Expr)                                                        \
  do {                                                                         \
    if (llvm::Error SdcFailure = (Expr))                                       \
      return SdcFailure;                                                       \
  } while (false)

/// Declares Name as the value of Expr, an llvm::Expected, or returns its error.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define SDC_TRY(Name, Expr)                                                    \
  auto Name##OrError = (Expr);                                                 \
  if (!Name##OrError)                                                          \
    return Name##OrError.takeError();                                          \
  auto &Name = *Name##OrError
// NOLINTEND(bugprone-macro-parentheses)

#endif
