#include "passes/PlainBuild.h"

#include "passes/Approximations.h"
#include "passes/Reductions.h"
#include "ptx/Opcodes.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace sdc {

/// Whether ptxas lacks an opcode, and has no complaint about any other line.
static bool blamesOnlyUnknownOpcodes(StringRef Complaint,
                                     const ptx::Module &Source) {
  StringSet<> Excused;
  for (const ptx::Function &F : Source.Functions)
    for (const ptx::Statement &S : F.Body)
      if (S.Kind == ptx::Statement::Instruction &&
          ptx::opcodeOf(cantFail(ptx::parseInstruction(S.Words, Source.File)))
                  .Class == ptx::OpClass::Unknown)
        for (const ptx::Token &Word : S.Words)
          Excused.insert(Source.File + ":" + utostr(Word.Line));
  return Complaint.contains("known instruction: '") &&
         all_of(split(Complaint, '\n'), [&](StringRef Line) {
           const auto [Where, Cause] = Line.split(": ptxas error");
           return Cause.empty() || Excused.contains(Where);
         });
}

/// PTX that is only to be printed may leave its callees to a later link.
static Expected<ptx::Assembled> assembleOrCompile(const ptx::Module &Source,
                                                  ptx::Assembler &How) {
  Expected<ptx::Assembled> Built = ptx::assemble(Source, How);
  if (Built || How.relocatable())
    return Built;
  const std::string Complaint = toString(Built.takeError());
  if (!StringRef(Complaint).contains("Unresolved extern"))
    return fail(Complaint);
  How.Flags.emplace_back("--compile-only");
  return ptx::assemble(Source, How);
}

Expected<PlainBuild> PlainBuild::run(const ptx::Module &Source,
                                     const BuildContext &Build,
                                     bool WantsFrames,
                                     std::vector<std::string> &Warnings) {
  PlainBuild Plain;
  const std::vector<std::string> Own{"sm_" +
                                     Source.Target.split('_').second.str()};
  for (const std::string &Architecture :
       Build.Architectures.empty() ? Own : Build.Architectures)
    Plain.Assemblers.push_back({Build.Ptxas, Architecture, Build.PtxasFlags});

  for (ptx::Assembler &How : Plain.Assemblers) {
    // The cubin of a whole program does not give its functions' frames.
    if (WantsFrames && !How.has({"v", "verbose"}))
      How.Flags.emplace_back("-v");
    Expected<ptx::Assembled> Built = assembleOrCompile(Source, How);
    if (Built) {
      Plain.Results.push_back(std::move(*Built));
      continue;
    }
    const std::string Complaint = toString(Built.takeError());
    if (!blamesOnlyUnknownOpcodes(Complaint, Source))
      return fail(Complaint);
    Plain.Results.clear();
    Warnings.push_back(
        "this ptxas cannot assemble the module, so rounding follows its usual "
        "rules and kernels get the registers of a 1,024-thread block: " +
        StringRef(Complaint).split('\n').first.str());
    break;
  }
  return Plain;
}

unsigned PlainBuild::registersOf(StringRef Function) const {
  unsigned Fewest = 0;
  for (const ptx::Assembled &Built : Results)
    if (const unsigned Count = Built.Registers.lookup(Function))
      Fewest = Fewest ? std::min(Fewest, Count) : Count;
  return Fewest;
}

uint64_t PlainBuild::constantRoom() const {
  // Other units may fill the bank.
  if (relocatable())
    return 0;
  constexpr uint64_t Bank = 65536, Margin = 256, Most = 2048;
  uint64_t Used = Margin;
  for (const ptx::Assembled &Built : Results)
    Used = std::max(Used, Margin + Built.ConstantBytes);
  return Used > Bank ? 0 : std::clamp<uint64_t>(Bank - Used, 8, Most);
}

ptx::MachineCode PlainBuild::codeOf(const Function &F) const {
  return Results.empty() ? ptx::MachineCode()
                         : Results.front().Code.lookup(F.getName());
}

void PlainBuild::pin(Function &F, FunctionAnalysisManager &Analyses,
                     FunctionReport &Report) const {
  const ptx::MachineCode Code = codeOf(F);
  const auto Folded =
      pinApproximations(Analyses.getResult<DataflowAnalysis>(F), Code);
  if (!Folded.empty())
    Report.Warnings.push_back(
        "may round differently from nvcc's build, in which ptxas works out the "
        "approximation on PTX line " +
        utostr(Folded.front()) + " exactly, in some or all rounds of a loop");
  pinReductions(F, Code);
  const Pinned Done = pinRounding(F, Code.empty() ? nullptr : &Code);
  if (Done.Absorbed)
    Report.LeftOut["part of an fma"] = Done.Absorbed;
  if (!Done.UncertainLines.empty())
    Report.Warnings.push_back(
        "may round differently from nvcc's build, which fuses the sum on PTX "
        "line " +
        utostr(Done.UncertainLines.front()) +
        " with a product only on some paths, or does not show whether it does");
  for (size_t Other = 1; Other < Results.size(); ++Other) {
    const ptx::MachineCode Theirs = Results[Other].Code.lookup(F.getName());
    if (any_of(Done.Sums, [&](unsigned Sum) {
          return Code.lookup(Sum).Fuses != Theirs.lookup(Sum).Fuses;
        }))
      Report.Warnings.push_back("may round differently from nvcc's build on " +
                                Assemblers[Other].Architecture +
                                ", which fuses other sums than " +
                                Assemblers[0].Architecture);
  }
}

} // namespace sdc
