#include "passes/baseline/PlainBuild.h"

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
  constexpr uint64_t Margin = 256, Most = 2048;
  const uint64_t Bank = gpu().ConstantBankBytes;
  uint64_t Used = Margin;
  for (const ptx::Assembled &Built : Results)
    Used = std::max(Used, Margin + Built.ConstantBytes);
  return Used > Bank ? 0 : std::clamp<uint64_t>(Bank - Used, 8, Most);
}

const ptx::MachineCode &PlainBuild::codeOf(const Function &F,
                                           size_t Architecture) const {
  static const ptx::MachineCode Unknown;
  if (Results.empty())
    return Unknown;
  const auto &Code = Results[Architecture].Code;
  const auto Found = Code.find(ptx::sourceNameOf(F));
  return Found == Code.end() ? Unknown : Found->second;
}

} // namespace sdc
