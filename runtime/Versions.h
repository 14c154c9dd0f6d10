// Finds the versions of a kernel, loads them, and keeps their attributes those
// of the one that the program knows.
#ifndef SDCOPT_RUNTIME_VERSIONS_H
#define SDCOPT_RUNTIME_VERSIONS_H

#include "runtime/Summary.h"

#include <cuda_runtime_api.h>

namespace sdcopt_runtime_v2 {

/// The driver's CUlaunchConfig.
struct LaunchConfig {
  dim3 Grid, Block;
  unsigned SharedBytes;
  void *Stream;
  const cudaLaunchAttribute *Attributes;
  unsigned AttributeCount;
};

SDCOPT_FUNCTION double threadsIn(dim3 Grid, dim3 Block) {
  return static_cast<double>(Grid.x) * Grid.y * Grid.z * Block.x * Block.y *
         Block.z;
}

/// What this program or library has registered with CUDA.
struct Registry {
  /// By host function.
  Table Rows;
  /// The largest `--sdc-run-budget` among its units.
  bool HasDefault;
  double Default;
};

SDCOPT_FUNCTION Registry &registry() {
  static Registry Only;
  return Only;
}

SDCOPT_FUNCTION void takeDefault(double Default) {
  if (Default >= registry().Default) {
    registry().HasDefault = true;
    registry().Default = Default;
  }
}

/// Rows is sorted by name. This runs before main, and starts nothing.
SDCOPT_FUNCTION void registerKernel(const void *Symbol, const char *Name,
                                    const KernelRow *Rows, int Count,
                                    double Default) {
  takeDefault(Default);
  while (Count) {
    const KernelRow *Middle = Rows + Count / 2;
    const int Order = __builtin_strcmp(Name, Middle->Name);
    if (!Order)
      return registry().Rows.add(Symbol, 0, Middle);
    Rows = Order > 0 ? Middle + 1 : Rows;
    Count = Order > 0 ? (Count - 1) / 2 : Count / 2;
  }
}

/// The caller holds the ledger's Turn, as it does for the next two.
SDCOPT_FUNCTION void openLedger(Ledger &Book) {
  if (!Book.Owner) {
    readChoices(Book);
    Book.Owner = sys::processId();
    sys::callAtExit(sumUpAtExit);
  }
  if (registry().HasDefault && !Book.IsBudgetGiven && !Book.IsBudgetChosen)
    changeBudget(Book, most(Book.Budget, registry().Default));
}

SDCOPT_FUNCTION Account *accountOf(Ledger &Book, ContextId Context) {
  for (Account *At = Book.Accounts; At; At = At->Next)
    if (At->Context == Context)
      return At;
  Account *Made = static_cast<Account *>(__builtin_calloc(1, sizeof(Account)));
  if (!Made)
    return nullptr;
  Made->Context = Context;
  driver().GetDevice(&Made->Device);
  driver().GetDeviceAttribute(&Made->Multiprocessors, MultiprocessorCount,
                              Made->Device);
  Made->Next = Book.Accounts;
  SDCOPT_STORE(Book.Accounts, Made);
  return Made;
}

SDCOPT_FUNCTION Job *addJob(Ledger &Book, const Job &Contents,
                            ContextId Context) {
  Account *Home = accountOf(Book, Context);
  Job *Made =
      Home ? static_cast<Job *>(__builtin_malloc(sizeof(Job))) : nullptr;
  if (!Made)
    return nullptr;
  *Made = Contents;
  Made->Home = Home;
  Made->Next = Book.Jobs;
  SDCOPT_STORE(Book.Jobs, Made);
  return Made;
}

SDCOPT_FUNCTION Job *findJob(Table &In, const void *Key, ContextId Context) {
  return static_cast<Job *>(const_cast<void *>(In.find(Key, Context)));
}

SDCOPT_FUNCTION bool hasVariable(void *Module, const char *Name) {
  char *Address = nullptr;
  unsigned long Bytes = 0;
  return !driver().GetGlobal(&Address, &Bytes, Module, Name);
}

/// For a kernel that was to be hardened by its link.
SDCOPT_FUNCTION void askWhatLinkDid(KernelRow &Row, void *Function) {
  void *Module = nullptr;
  if (driver().GetModule(&Module, Function) ||
      hasVariable(Module, Row.Variable))
    return;
  Row.IsProtected = false;
  if (!hasVariable(Module, SDCOPT_MARK_SYMBOL))
    SDCOPT_WARN("%s runs unprotected: it was built with -dlto, so sdcopt must "
                "also do its device link\n",
                Row.Shown);
}

SDCOPT_FUNCTION Job *jobOf(const KernelRow &Row, void *Function,
                           ContextId Context) {
  Ledger &Book = ledger();
  sys::lock(&Book.Turn);
  openLedger(Book);
  Job *Work = findJob(Book.JobOfFunction, Function, Context);
  if (!Work) {
    Job Contents = {};
    Contents.Row = Row;
    if (Row.Variable && !Row.Rehearsed)
      askWhatLinkDid(Contents.Row, Function);
    Contents.Versions[Twins].Function = Function;
    if (Contents.Row.Rehearsed)
      SDCOPT_STORE(Book.HasRehearsed, true);
    Work = addJob(Book, Contents, Context);
    Book.JobOfFunction.add(Function, Context, Work);
    Book.JobOfFunction.add(Function, 0, Work);
  }
  sys::unlock(&Book.Turn);
  return Work;
}

SDCOPT_FUNCTION int attributeOf(void *Function, int Attribute) {
  int Value = 0;
  driver().GetAttribute(&Value, Attribute, Function);
  return Value;
}

/// The attributes that a program can set.
SDCOPT_FUNCTION int settable(int Index) {
  static const int All[Entry::AttributeCount] = {
      MostDynamicShared, SharedCarveout,      ClusterWidth, ClusterHeight,
      ClusterDepth,      NonPortableClusters, ClusterPolicy};
  return All[Index];
}

/// Whether as many blocks of it are resident as of the named kernel.
SDCOPT_FUNCTION bool keepsOccupancy(void *Function, void *Named) {
  enum { Step = 8, NeverBinding = 32 };
  const int Used = attributeOf(Function, RegisterCount);
  return Used <= NeverBinding ||
         (Used - 1) / Step <= (attributeOf(Named, RegisterCount) - 1) / Step;
}

SDCOPT_FUNCTION void loadNamed(Job &Work, Version Which, const char *Name) {
  void *Named = Work.Versions[Twins].Function, *Module = nullptr,
       *Function = nullptr;
  if (driver().GetModule(&Module, Named) ||
      driver().GetFunction(&Function, Module, Name) ||
      (Work.Row.WaitsForBlocks && !keepsOccupancy(Function, Named)))
    return;
  Entry &Loaded = Work.Versions[Which];
  Loaded.MostThreads = attributeOf(Function, MostThreadsPerBlock);
  for (int At = 0; At < Entry::AttributeCount; ++At)
    Loaded.Attributes[At] = attributeOf(Function, settable(At));
  SDCOPT_STORE(Loaded.Function, Function);

  const void *const Spare = Work.Versions[Plain].Function;
  for (int Kind = Twins; Spare && Kind < VersionCount; ++Kind)
    if (void *Other = Work.Versions[Kind].Function)
      Work.Spills[Kind] =
          attributeOf(Other, LocalBytes) -
          attributeOf(Work.Versions[Plain].Function, LocalBytes);
}

/// Null if the kernel has no such version here.
SDCOPT_FUNCTION Entry *load(Job &Work, Version Which) {
  const char *Name = Which == Plain      ? Work.Row.Plain
                     : Which == Uncapped ? Work.Row.Uncapped
                                         : Work.Row.Rehearsed;
  if (!Name)
    return nullptr;
  if (!SDCOPT_LOAD(Work.IsLoaded[Which])) {
    const RelaxedCalls Relaxed;
    sys::lock(&ledger().Turn);
    if (!Work.IsLoaded[Which])
      loadNamed(Work, Which, Name);
    SDCOPT_STORE(Work.IsLoaded[Which], true);
    sys::unlock(&ledger().Turn);
  }
  return Work.Versions[Which].Function ? &Work.Versions[Which] : nullptr;
}

SDCOPT_FUNCTION bool fits(Job &Work, Version Which, dim3 Block) {
  const Entry *Loaded = load(Work, Which);
  return Loaded && Block.x * Block.y * Block.z <=
                       static_cast<unsigned>(Loaded->MostThreads);
}

/// They are read back each time, since any code may have set them.
SDCOPT_FUNCTION void mirrorAttributes(Job &Work, Version Which) {
  Entry &Named = Work.Versions[Twins], &Copy = Work.Versions[Which];
  for (int At = 0; At < Entry::AttributeCount; ++At) {
    const int Value = attributeOf(Named.Function, settable(At));
    if (Value != __atomic_load_n(&Copy.Attributes[At], __ATOMIC_RELAXED) &&
        !driver().SetAttribute(Copy.Function, settable(At), Value))
      SDCOPT_STORE(Copy.Attributes[At], Value);
  }
  const int Cache = SDCOPT_LOAD(Named.CacheConfig);
  if (Cache != SDCOPT_LOAD(Copy.CacheConfig) &&
      !driver().SetCacheConfig(Copy.Function, Cache))
    SDCOPT_STORE(Copy.CacheConfig, Cache);
}

/// Says once for each job that the budget does not bind it.
SDCOPT_FUNCTION void warnOfBudget(Job &Work, const char *Cause) {
  if (!__atomic_exchange_n(&Work.WasWarnedOf, true, __ATOMIC_RELAXED))
    SDCOPT_WARN("the budget does not hold for %s: %s\n", Work.Row.Shown, Cause);
}

} // namespace sdcopt_runtime_v2

#endif
