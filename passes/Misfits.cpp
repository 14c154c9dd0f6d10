#include "passes/Misfits.h"

#include "runtime/Mailbox.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace sdc {

/// The function that a line of ptxas's quotes; or empty.
static StringRef functionIn(StringRef Line, const ptx::Module &Source) {
  for (const StringRef Part : split(Line, '\''))
    if (Part == SDCOPT_HANDLER_SYMBOL || Source.Symbols.contains(Part))
      return Part;
  return "";
}

/// As when `wgmma` is serialised, or `setmaxnreg` ignored.
static bool tellsOfLoss(StringRef Line) {
  return Line.contains("Potential Performance Loss");
}

static std::string causeIn(StringRef Line) {
  const StringRef Cause = Line.contains(": ") ? Line.split(": ").second : Line;
  return "ptxas would say \"" + Cause.trim().str() + "\"";
}

static void readMessages(const ptx::Trial &Now, const ptx::Assembled &Then,
                         const ptx::Module &Source, Misfits &Found) {
  StringSet<> Slow;
  for (const StringRef Line : split(Then.Messages, '\n'))
    if (tellsOfLoss(Line))
      Slow.insert(functionIn(Line, Source));
  StringRef Unnamed;
  bool Named = false;
  for (const StringRef Line : split(StringRef(Now.Messages).trim(), '\n')) {
    const bool Slows =
        tellsOfLoss(Line) && !Slow.contains(functionIn(Line, Source));
    const bool Refuses = Now.Image.empty() && !Line.starts_with("ptxas info") &&
                         !Line.starts_with("ptxas warning") &&
                         !Line.starts_with(" ");
    if (!Slows && !Refuses)
      continue;
    if (const StringRef Name = functionIn(Line, Source); !Name.empty()) {
      Found.try_emplace(Name.str(), causeIn(Line));
      Named = true;
    } else if (Unnamed.empty()) {
      Unnamed = Line;
    }
  }
  if (!Named && (!Unnamed.empty() || Now.Image.empty()))
    Found.try_emplace("", causeIn(Unnamed));
}

static void compareFrames(const ptx::Assembled &Now, const ptx::Assembled &Then,
                          ArrayRef<StringRef> Functions, Misfits &Found) {
  for (const StringRef Name : Functions)
    if (const unsigned Before = Then.FrameBytes.lookup(Name),
        After = Now.FrameBytes.lookup(Name);
        After > Before)
      Found.try_emplace(Name.str(),
                        "it is recursive, and its frame would grow from " +
                            utostr(Before) + " to " + utostr(After) +
                            " bytes of a stack whose size is fixed");
}

Expected<Misfits> findMisfits(const ptx::Module &Source,
                              const std::string &Hardened,
                              const PlainBuild &Plain, const Demands &Asked,
                              Trials &Ptxas) {
  Misfits Found;
  if (Plain.Results.empty())
    return Found;
  SDC_TRY(Runs, Ptxas.of(Hardened));
  for (const auto [Now, Then] : zip(Runs, Plain.Results)) {
    readMessages(Now, Then, Source, Found);
    for (const auto &[Name, Limit] : Asked.Registers)
      if (const unsigned Used = Now.Registers.lookup(Name);
          Used > std::max(Limit, Then.Registers.lookup(Name)))
        Found.try_emplace(
            Name.str(),
            "it would need " + utostr(Used) +
                " registers, and a launch or a link may allow only " +
                utostr(Limit));
    compareFrames(Now, Then, Asked.Recursive, Found);
  }
  return Found;
}

Expected<std::vector<StringRef>> refusedKernels(const std::string &Hardened,
                                                ArrayRef<StringRef> Kernels,
                                                Trials &Ptxas) {
  std::vector<StringRef> Refused;
  if (Kernels.size() > 1)
    for (const ArrayRef<StringRef> Half :
         {Kernels.take_front(Kernels.size() / 2),
          Kernels.drop_front(Kernels.size() / 2)}) {
      SDC_TRY(Runs, Ptxas.ofKernels(Hardened, Half));
      if (allAccepted(Runs))
        continue;
      SDC_TRY(Some, refusedKernels(Hardened, Half, Ptxas));
      append_range(Refused, Some);
    }
  return Refused.empty() ? Kernels.vec() : Refused;
}

} // namespace sdc
