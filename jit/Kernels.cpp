#include "jit/Kernels.h"

#include "jit/Images.h"
#include "jit/Rebinding.h"
#include "runtime/Queries.h"

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <shared_mutex>

namespace sdc::jit {

struct Unit {
  std::string Variable;
  double RunBudget;
};

namespace {
struct Described {
  const Unit *Owner;
  KernelRow Row;
};

struct Identity {
  void *Function = nullptr, *Module = nullptr;
  Job *Work = nullptr;
  /// Null unless it was hardened at run time.
  const Unit *Owner = nullptr;
  bool NeedsArming = false;
};

using HandleKey = std::pair<const void *, ContextId>;

struct Directory {
  /// Never held across a call of the driver.
  std::shared_mutex Turn;
  std::map<std::string, Unit> Units;
  /// By the kernel's name, which many units may share.
  std::multimap<std::string, Described, std::less<>> Rows;
  std::map<std::string, KernelRow> ForeignRows;
  std::deque<std::string> Texts;
  std::map<HandleKey, Identity> Known;

  const char *keep(const std::string &Text) {
    return Text.empty() ? nullptr : Texts.emplace_back(Text).c_str();
  }
  /// Nobody tells us when other modules go, so their handles are asked anew.
  void forgetOthers() {
    std::erase_if(Known, [](const auto &Row) { return !Row.second.Owner; });
  }
};
} // namespace

static Directory &directory() {
  static auto &Only = *new Directory;
  return Only;
}

const Unit *addUnit(const ModuleFacts &Facts) {
  Directory &All = directory();
  const std::scoped_lock Hold(All.Turn);
  All.forgetOthers();
  const auto [Place, IsNew] =
      All.Units.insert({Facts.Variable, {Facts.Variable, Facts.RunBudget}});
  if (!IsNew)
    return &Place->second;
  for (const KernelFacts &K : Facts.Kernels)
    All.Rows.insert(
        {K.Name,
         {&Place->second,
          {All.keep(K.Name), All.keep(shownName(K.Name)), All.keep(K.Uncapped),
           All.keep(K.Plain), K.Added, K.Removed, K.IsProtected,
           K.WaitsForBlocks, K.CallsFixedCode, K.NeedsRehearsal,
           All.keep(K.Rehearsal.Name), All.keep(K.Rehearsal.Variable),
           All.keep(K.Rehearsal.spellPointers()), K.Rehearsal.Parameters,
           static_cast<unsigned>(K.Rehearsal.Flags)}}});
  return &Place->second;
}

/// The runtime's tables only grow, but a later entry hides an earlier one.
static void disown(const Identity &Gone, ContextId Context) {
  if (Gone.Owner) {
    ledger().JobOfFunction.add(Gone.Function, Context, nullptr);
    ledger().JobOfFunction.add(Gone.Function, 0, nullptr);
  }
  Shared &State = shared();
  sys::lock(&State.ArmingTurn);
  if (State.Armed.find(Gone.Module, Context))
    State.Armed.add(Gone.Module, Context, nullptr);
  for (Sent **Link = &arming().Pending; *Link;)
    if ((*Link)->Module == Gone.Module && (*Link)->Context == Context)
      SDCOPT_STORE(*Link, (*Link)->Next);
    else
      Link = &(*Link)->Next;
  sys::unlock(&State.ArmingTurn);
}

void forgetKernels(const void *Module, const std::vector<const Unit *> &Units) {
  Directory &All = directory();
  std::vector<std::pair<HandleKey, Identity>> Gone;
  {
    const std::scoped_lock Hold(All.Turn);
    std::erase_if(All.Known, [&](const auto &Row) {
      const bool Goes = Row.second.Module == Module ||
                        std::ranges::count(Units, Row.second.Owner);
      if (Goes)
        Gone.push_back(Row);
      return Goes;
    });
    All.forgetOthers();
  }
  for (const auto &[Key, Kernel] : Gone)
    disown(Kernel, Key.second);
}

bool hasDriver() {
  if (driverIsLoaded())
    return true;
  sys::lock(&arming().Turn);
  const char *Missing = loadDriver();
  sys::unlock(&arming().Turn);
  return !Missing || !armingFailed(Missing, SymbolNotFound);
}

/// Empty with a driver from before CUDA 12.3.
static std::string nameOfFunction(void *Function) {
  static const auto Ask = reinterpret_cast<int (*)(const char **, void *)>(
      realFunction(Provider::Driver, "cuFuncGetName"));
  const char *Name = nullptr;
  return Ask && !Ask(&Name, Function) && Name ? Name : "";
}

static void *functionOf(void *Handle) {
  static const auto Ask = reinterpret_cast<int (*)(void **, void *)>(
      realFunction(Provider::Driver, "cuKernelGetFunction"));
  void *Function = nullptr;
  return Ask && !Ask(&Function, Handle) ? Function : Handle;
}

static const Described *describe(const std::string &Name, void *Module) {
  std::vector<const Described *> Namesakes;
  {
    const std::shared_lock Hold(directory().Turn);
    const auto [First, Last] = directory().Rows.equal_range(Name);
    for (auto At = First; At != Last; ++At)
      Namesakes.push_back(&At->second);
  }
  const auto Found = std::find_if(
      Namesakes.rbegin(), Namesakes.rend(), [&](const Described *Kernel) {
        return hasVariable(Module, Kernel->Owner->Variable.c_str());
      });
  return Found == Namesakes.rend() ? nullptr : *Found;
}

static Job *ownJob(const Described &Kernel, void *Function, ContextId Context) {
  sys::lock(&ledger().Turn);
  takeDefault(Kernel.Owner->RunBudget);
  // What is left of a module that went unseen.
  const Job *Old = findJob(ledger().JobOfFunction, Function, Context);
  if (Old && Old->Row.Name != Kernel.Row.Name)
    ledger().JobOfFunction.add(Function, Context, nullptr);
  sys::unlock(&ledger().Turn);
  return jobOf(Kernel.Row, Function, Context);
}

/// A kernel that sdcopt never saw is timed too: it earns the budget's credit,
/// and the summary names it.
static Job *foreignJob(const std::string &Name, void *Function,
                       ContextId Context) {
  Directory &All = directory();
  std::unique_lock Hold(All.Turn);
  KernelRow &Row = All.ForeignRows[Name];
  if (!Row.Name)
    Row.Name = Row.Shown = All.keep(Name.empty() ? "unnamed" : shownName(Name));
  Hold.unlock();
  const Job *Old = findJob(ledger().JobOfFunction, Function, Context);
  if (Old && !Old->IsForeign)
    return nullptr;
  if (Old && Old->Row.Name != Row.Name)
    ledger().JobOfFunction.add(Function, Context, nullptr);
  Job *Work = jobOf(Row, Function, Context);
  if (Work)
    SDCOPT_STORE(Work->IsForeign, true);
  return Work;
}

static std::optional<Identity> recall(const HandleKey &Key) {
  const std::shared_lock Hold(directory().Turn);
  const auto Found = directory().Known.find(Key);
  return Found == directory().Known.end() ? std::nullopt
                                          : std::optional(Found->second);
}

/// All null if the driver does not know the handle, which its own call will
/// say.
static Identity identify(void *Handle, ContextId &Context) {
  if (!Handle || !hasDriver() || driver().GetContextId(nullptr, &Context))
    return {};
  if (const auto Known = recall({Handle, Context}))
    return *Known;
  exportApi();
  const RelaxedCalls Relaxed;
  Identity Found = {functionOf(Handle)};
  if (driver().GetModule(&Found.Module, Found.Function))
    return {};
  const std::string Name = nameOfFunction(Found.Function);
  Found.NeedsArming = hasVariable(Found.Module, SDCOPT_MAILBOX_SYMBOL);
  if (const Described *Kernel = describe(Name, Found.Module)) {
    Found.Owner = Kernel->Owner;
    Found.Work = ownJob(*Kernel, Found.Function, Context);
  } else if (!Found.NeedsArming) {
    Found.Work = foreignJob(Name, Found.Function, Context);
  }
  const std::scoped_lock Hold(directory().Turn);
  return directory().Known[{Handle, Context}] = Found;
}

Job *armHandle(void *Handle, void *Stream) {
  ContextId Context = 0;
  const Identity Kernel = identify(Handle, Context);
  if (Kernel.NeedsArming && !shared().Armed.find(Kernel.Module, Context)) {
    const RelaxedCalls Relaxed;
    armFunction(Kernel.Function, Context, Stream);
  }
  return Stream ? Kernel.Work
                : findJob(ledger().JobOfFunction, Kernel.Function, Context);
}

Job *preloadHandle(void *Handle) {
  ContextId Context = 0;
  const Identity Kernel = identify(Handle, Context);
  if (!Kernel.Owner || !Kernel.Work)
    return nullptr;
  loadVersions(*Kernel.Work);
  return Kernel.Work;
}

} // namespace sdc::jit
