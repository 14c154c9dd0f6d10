// Judges faults by the program's own output.
#ifndef SDCOPT_INJECTOR_WHOLEPROGRAM_H
#define SDCOPT_INJECTOR_WHOLEPROGRAM_H

#include "injector/Launcher.h"

namespace sdc {

/// The right output, less the words that differ between fault-free runs.
class ExpectedOutput {
public:
  /// Fails if the runs differ in their number of words, or in all of them.
  static llvm::Expected<ExpectedOutput> from(llvm::ArrayRef<std::string> Runs);
  bool matches(llvm::StringRef Output) const;
  size_t varyingWords() const { return llvm::count(Words, std::nullopt); }

private:
  std::vector<std::optional<std::string>> Words;
};

/// A fault that leaves memory right, or shows a symptom, ends the same way for
/// the program. Each of Replayed's other trials gets a run of its own.
llvm::Expected<Campaign> judgeWholeProgram(const CampaignPlan &Plan,
                                           Launcher &Program,
                                           const Campaign &Replayed,
                                           std::optional<Campaign> Earlier);

} // namespace sdc

#endif
