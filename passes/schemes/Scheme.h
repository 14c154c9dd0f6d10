// A way of protecting a function, and the passes that use one.
#ifndef SDCOPT_PASSES_SCHEMES_SCHEME_H
#define SDCOPT_PASSES_SCHEMES_SCHEME_H

#include "passes/checks/Handler.h"
#include "passes/interface/Report.h"

namespace sdc {

/// What a scheme means to do with one function.
struct Proposal {
  Prediction Expected;
  /// The instructions that it protects, and the others by reason.
  unsigned Protected = 0;
  std::map<std::string, unsigned> LeftOut;
  /// Only if a report is wanted.
  std::vector<Decision> Decisions;
};

class Scheme {
public:
  virtual ~Scheme() = default;

  virtual llvm::StringRef name() const = 0;
  /// Why it cannot protect F; empty if it can.
  virtual std::string obstacle(llvm::Function &F, Session &S) const = 0;
  /// Leaves in F's metadata all that apply() needs. An Effort below 1 asks for
  /// only that share of the coverage.
  virtual llvm::Expected<Proposal> plan(llvm::Function &F, Session &S,
                                        double Effort) const = 0;
  /// Place names F in a report of a failure.
  virtual void apply(llvm::Function &F, Session &S, Handler &Runtime,
                     const std::string &Place) const = 0;
};

/// The first is the one that a kernel has under its own name.
llvm::ArrayRef<const Scheme *> schemes();

/// Asks each function's scheme what it would do, and leaves out a function for
/// which that is nothing.
llvm::Error planProtection(llvm::Module &M, Session &S);
/// Applies what was planned. Every other function keeps its text.
llvm::Error applyProtection(llvm::Module &M, Session &S);

} // namespace sdc

#endif
