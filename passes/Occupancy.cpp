#include "passes/Occupancy.h"

#include "passes/Dataflow.h"
#include "passes/Registers.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/LoopInfo.h"

using namespace llvm;

namespace sdc {

/// Each try costs a run of ptxas. So there are few, none for long kernels, and
/// a second only where the first came close.
static constexpr unsigned Tries = 2, MostInstructions = 1000;
static constexpr int CloseBytes = 32;
static constexpr size_t LongestArgument = 100000;
/// A loop that a thread runs less often has little to overlap.
static constexpr double FewRounds = 2;

bool loopsOnItsOwn(Function &F, FunctionAnalysisManager &Analyses) {
  const LoopInfo &Loops = Analyses.getResult<LoopAnalysis>(F);
  const Dataflow &Flow = Analyses.getResult<DataflowAnalysis>(F);
  SmallPtrSet<const Loop *, 8> InStep;
  for (const Dataflow::Node &N : Flow.Nodes)
    if (N.is(ptx::OpClass::Barrier))
      InStep.insert(Loops.getLoopFor(N.I->getParent()));
  return any_of(Flow.Nodes, [&](const Dataflow::Node &N) {
    const Loop *L = Loops.getLoopFor(N.I->getParent());
    return L && L->isInnermost() && !InStep.contains(L) &&
           N.Executions >= FewRounds;
  });
}

static std::string withLimits(const ptx::Module &Source,
                              const StringMap<unsigned> &Limits) {
  std::string Text;
  const char *Copied = Source.Text.begin();
  for (const ptx::Function &F : Source.Functions)
    if (const unsigned Limit = Limits.lookup(F.Name)) {
      const StringRef Old = F.directive(".maxnreg").back().Text;
      Text.append(Copied, Old.begin()).append(utostr(Limit));
      Copied = Old.end();
    }
  return Text.append(Copied, Source.Text.rtrim('\0').end());
}

/// The most stack that each of Kernels needs beyond its plain build's, on any
/// architecture. Empty if ptxas refuses: an instruction may need more registers
/// at once, or the user may have made spills an error.
static std::optional<StringMap<int>>
spillsOf(const ptx::Module &Candidate, const StringMap<unsigned> &Kernels,
         const PlainBuild &Plain) {
  const std::string Names = join(Kernels.keys(), ",");
  StringMap<int> Bytes;
  for (const auto [Usual, Before] : zip(Plain.Assemblers, Plain.Results)) {
    ptx::Assembler How = Usual;
    if (Names.size() < LongestArgument)
      How.Flags.push_back("--entry=" + Names);
    const auto Built = expectedToOptional(ptx::assemble(Candidate, How));
    if (!Built)
      return std::nullopt;
    for (const StringRef Kernel : Kernels.keys())
      Bytes[Kernel] =
          std::max<int>(Bytes[Kernel], Built->StackBytes.lookup(Kernel) -
                                           Before.StackBytes.lookup(Kernel));
  }
  return Bytes;
}

Error lowerLimits(ArrayRef<StringRef> Kernels, const PlainBuild &Plain,
                  StringMap<unsigned> &Limits, std::string &Ptx) {
  if (Kernels.empty() || Plain.Results.empty() ||
      Plain.Assemblers.front().relocatable())
    return Error::success();
  const ptx::Assembled &Before = Plain.Results.front();
  const std::string Name = "hardened PTX";
  SDC_TRY(Hardened, ptx::parse(Ptx, Name));
  StringMap<unsigned> Trying;
  for (const StringRef Kernel : Kernels)
    if (Before.Code.lookup(Kernel).size() <= MostInstructions)
      Trying[Kernel] = std::max(Before.Registers.lookup(Kernel), 1U) - 1;
  for (unsigned Try = 0; Try < Tries; ++Try) {
    for (auto &[Kernel, Limit] : make_early_inc_range(Trying)) {
      Limit = nextOccupancyStep(Limit);
      if (Limit >= Limits[Kernel])
        Trying.erase(Kernel);
    }
    if (Trying.empty())
      break;
    const std::string Text = withLimits(Hardened, Trying);
    SDC_TRY(Candidate, ptx::parse(Text, Name));
    const auto Spilled = spillsOf(Candidate, Trying, Plain);
    if (!Spilled)
      continue;
    for (auto &[Kernel, Limit] : make_early_inc_range(Trying)) {
      const int Bytes = Spilled->lookup(Kernel);
      if (Bytes == 0)
        Limits[Kernel] = Limit;
      if (Bytes == 0 || Bytes > CloseBytes)
        Trying.erase(Kernel);
    }
  }
  Ptx = withLimits(Hardened, Limits);
  return Error::success();
}

} // namespace sdc
