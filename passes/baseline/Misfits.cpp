#include "passes/baseline/Misfits.h"

#include "passes/Session.h"
#include "runtime/Mailbox.h"
#include "support/VersionNames.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace sdc {

/// The function that a line of ptxas's quotes; or empty.
static StringRef functionIn(StringRef Line, const Module &M) {
  for (const StringRef Part : split(Line, '\''))
    if (Part == SDCOPT_HANDLER_SYMBOL || M.getFunction(Part))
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
                         const Module &M, Misfits &Found) {
  StringSet<> Slow;
  for (const StringRef Line : split(Then.Messages, '\n'))
    if (tellsOfLoss(Line))
      Slow.insert(functionIn(Line, M));
  StringRef Unnamed;
  bool Named = false;
  for (const StringRef Line : split(StringRef(Now.Messages).trim(), '\n')) {
    const bool Slows = tellsOfLoss(Line) &&
                       !Slow.contains(splitVersion(functionIn(Line, M)).first);
    const bool Refuses = Now.Image.empty() && !Line.starts_with("ptxas info") &&
                         !Line.starts_with("ptxas warning") &&
                         !Line.starts_with(" ");
    if (!Slows && !Refuses)
      continue;
    if (const StringRef Name = functionIn(Line, M); !Name.empty()) {
      Found.try_emplace(Name.str(), causeIn(Line));
      Named = true;
    } else if (Unnamed.empty()) {
      Unnamed = Line;
    }
  }
  if (!Named && (!Unnamed.empty() || Now.Image.empty()))
    Found.try_emplace("", causeIn(Unnamed));
}

static void compareResources(const ptx::Assembled &Now,
                             const ptx::Assembled &Then, const Function &F,
                             bool SharesStack, Misfits &Found) {
  const StringRef Name = F.getName(), Original = ptx::sourceNameOf(F);
  const unsigned Limit = numberOf(F, note::MostRegisters),
                 Used = Now.Registers.lookup(Name);
  if (Limit && Used > std::max(Limit, Then.Registers.lookup(Original)))
    Found.try_emplace(Name.str(), formatv("it would need {0} registers, and a "
                                          "launch or a link may allow only {1}",
                                          Used, Limit));
  // The stack's size is the program's choice.
  const unsigned Before = Then.FrameBytes.lookup(Original),
                 After = Now.FrameBytes.lookup(Name);
  if (SharesStack && F.hasFnAttribute(note::Protected) && After > Before)
    Found.try_emplace(Name.str(),
                      formatv("its frame would grow from {0} to {1} bytes of a "
                              "stack of fixed size, which a recursion needs",
                              Before, After));
}

/// The functions whose frames may be on the stack with a recursive one's. For
/// the rest, the driver finds the room that they need.
static DenseSet<const Function *> besideRecursion(Module &M,
                                                  const CallGraph &Calls) {
  DenseSet<const Function *> Found;
  for (const Function &F : M) {
    const Reach &Whole = Calls.at(&F);
    if (Whole.Recurses)
      Found.insert_range(Whole.Functions);
    else if (any_of(Whole.Functions, [&](const Function *Callee) {
               return Calls.at(Callee).Recurses;
             }))
      Found.insert(&F);
  }
  return Found;
}

Expected<Misfits> findMisfits(Module &M, Session &S) {
  Misfits Found;
  if (S.plain().Results.empty() || none_of(M, [](const Function &F) {
        return F.hasFnAttribute(note::Protected);
      }))
    return Found;
  SDC_TRY(Text, S.emit());
  SDC_TRY(Runs, S.trials().of(Text));
  const DenseSet<const Function *> Stacked = besideRecursion(M, S.calls());
  for (const auto [Now, Then] : zip(Runs, S.plain().Results)) {
    readMessages(Now, Then, M, Found);
    for (const Function &F : M)
      compareResources(Now, Then, F, Stacked.contains(&F), Found);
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
