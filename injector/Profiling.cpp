#include "injector/Profiling.h"

#include "injector/Fingerprint.h"
#include "injector/Gpu.h"
#include "injector/Launcher.h"
#include "passes/proneness/FeatureTable.h"

#include "llvm/Demangle/Demangle.h"

#include <cmath>
#include <set>

using namespace llvm;

namespace sdc {

static InstructionProfile describeCounts(const SiteCounts &Counts,
                                         const FeatureTableRow &Row) {
  InstructionProfile Result{Counts.Executions};
  if (Row.Features[Feature::Width] == 1) {
    if (Counts.Executions)
      Result.TrueShare =
          std::round(1e4 * Counts.Samples / Counts.Executions) / 1e4;
    return Result;
  }
  const bool IsFloat = Row.Features[Feature::IsFloat] != 0;
  // Pairs of halves fill 32 bits too, with their exponents elsewhere.
  if (!Counts.Samples || (IsFloat && StringRef(Row.Mnemonic).contains("f16")))
    return Result;
  const double Mean =
      static_cast<double>(IsFloat ? Counts.Exponents : Counts.TopBits) /
      Counts.Samples;
  const int Bias = !IsFloat                             ? 0
                   : Row.Features[Feature::Width] == 64 ? 1023
                                                        : 127;
  Result.Magnitude = std::round(10 * (Mean - Bias)) / 10;
  return Result;
}

static Error addModule(const std::string &Ptx, const std::string &File,
                       ArrayRef<SiteCounts> Counts, Profile &Into) {
  SDC_TRY(Source, ptx::parse(Ptx, File));
  SDC_TRY(Rows, extractFeatures(Ptx, File));
  ArrayRef<FeatureTableRow> Rest = Rows;
  for (const ptx::Function &F : Source.Functions) {
    const auto Own = Rest.take_while(
        [&](const FeatureTableRow &Row) { return Row.Function == F.Name; });
    Rest = Rest.drop_front(Own.size());
    FunctionProfile &Measured = Into.Functions[codeOf(F)];
    Measured.Name = F.Name;
    if (Counts.empty())
      continue;
    if (any_of(Own, [&](auto &Row) { return Counts[Row.Index].Executions; }))
      for (const FeatureTableRow &Row : Own)
        Measured.Instructions[Row.Index] =
            describeCounts(Counts[Row.Index], Row);
    Counts = Counts.drop_front(F.instructionCount());
  }
  return Error::success();
}

Expected<Profile> runProfiled(CampaignPlan Plan) {
  if (visibleGpus().empty())
    return fail("no GPU was found");
  SDC_TRY(Scratch, ScratchFolder::create());
  const std::vector<std::string> &Command = Plan.Asked.Command;
  Plan.Asked.Where = Level::Ptx;
  Plan.Folder = Scratch.path();
  Plan.IsProfile = true;
  SDC_TRY(Program, Launcher::create(Plan));
  Job &Work = Program.Work;
  Work.Known.Asked = Plan.Asked;
  Work.Folder = Plan.Folder;

  std::map<std::string, std::vector<SiteCounts>> ByModule;
  std::set<std::string> Declined;
  SDC_CHECK(surveyLaunches(Plan, Program, [&](const Json &Message) {
    if (!Message.contains("launch"))
      return;
    const LaunchRecord Launch = Message["launch"];
    if (!Launch.Declined.empty()) {
      Declined.insert(demangle(Launch.Kernel) + ": " + Launch.Declined);
      return;
    }
    std::vector<SiteCounts> &Sums = ByModule[Launch.Module];
    Sums.resize(Message.at("sites"));
    const auto Weighted = [&](const Json &Count) -> uint64_t {
      return std::llround(Count.get<double>() *
                          Work.Sample.standsFor(Launch.Kernel));
    };
    for (const Json &Row : Message.at("counts"))
      Sums.at(Row[0]) += {Weighted(Row[1]), Weighted(Row[2]), Weighted(Row[3]),
                          Weighted(Row[4])};
  }));
  for (const std::string &Why : Declined)
    Plan.OnWarning("not profiled: " + Why);
  if (ByModule.empty())
    return fail("the program launched no kernel that can be profiled");
  Profile Result{Command};
  for (const PtxModule &Module : Work.PtxModules)
    SDC_CHECK(addModule(Module.Original, Command.front() + " (its PTX)",
                        ByModule[fingerprint(Module.Original)], Result));
  return Result;
}

} // namespace sdc
