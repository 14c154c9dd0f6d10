// Gives the chosen instructions twins, and checks the two where they part.
#ifndef SDCOPT_PASSES_SCHEMES_TWIN_DUPLICATION_H
#define SDCOPT_PASSES_SCHEMES_TWIN_DUPLICATION_H

#include "passes/checks/Handler.h"
#include "passes/schemes/twin/Eligibility.h"

namespace sdc {

struct DuplicationOptions {
  /// What the error handler calls this function.
  std::string KernelName;
  bool CheckBeforeStores = false;
  /// By Site::Index: the line that a test before that instruction reports.
  std::vector<unsigned> SourceLines;
  /// For tests: copies that ptxas sees through.
  bool NaiveCopies = false;
  /// Also closes the gaps that few faults find: twins get their own
  /// double-precision constants, and stores are checked more closely.
  bool Thorough = false;
  /// Only the lower word of an address is compared. A flip in the upper one
  /// moves it by 4 GiB or more, which seldom lands in an allocation.
  bool NarrowAddresses = false;
};

/// Marks an instruction or a phi as one that is to get a twin.
void requestTwin(llvm::Instruction &I);

/// Gives a twin to each that is so marked. Eligible has one entry for each node
/// of F's Dataflow. All of F's analyses are invalid afterwards.
void duplicate(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses,
               llvm::ArrayRef<Eligibility> Eligible, Handler &Runtime,
               const DuplicationOptions &Options);

} // namespace sdc

#endif
