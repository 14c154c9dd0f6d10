#include "passes/baseline/Trials.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace sdc {

Expected<ArrayRef<ptx::Trial>> Trials::of(const std::string &Text,
                                          ArrayRef<std::string> MoreFlags) {
  if (!Last.empty() && Text == LastText && MoreFlags == ArrayRef(LastFlags))
    return Last;
  Last.clear();
  std::vector<ptx::Trial> Runs;
  for (ptx::Assembler How : Plain.Assemblers) {
    append_range(How.Flags, MoreFlags);
    SDC_TRY(Run, ptx::tryAssembling(Text, How));
    Runs.push_back(std::move(Run));
  }
  LastText = Text;
  LastFlags = MoreFlags;
  return Last = std::move(Runs);
}

Expected<ArrayRef<ptx::Trial>> Trials::ofKernels(const std::string &Text,
                                                 ArrayRef<StringRef> Kernels) {
  constexpr size_t LongestArgument = 100000;
  const std::string Flag = "--entry=" + join(Kernels, ",");
  return Flag.size() < LongestArgument ? of(Text, Flag) : of(Text);
}

} // namespace sdc
