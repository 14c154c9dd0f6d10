#include "passes/schemes/rehearsal/Script.h"

#include "passes/Session.h"
#include "passes/schemes/rehearsal/Races.h"
#include "runtime/Score.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/CFG.h"

using namespace llvm;
using sdc::ptx::OpClass;
using sdc::ptx::Space;

namespace sdc {

using Node = Dataflow::Node;

/// CUDA's mathematical functions end, and keep to their own memory, whatever
/// they are given.
static bool isMathematical(const Function &F) {
  return ptx::sourceNameOf(F).starts_with("__internal_");
}

/// Callees are not told of the rehearsal, so they may only compute.
static StringRef obstacleInCallee(Function &F, Session &S) {
  if (isMathematical(F))
    return "";
  for (const auto [N, Touched] :
       zip(S.get<DataflowAnalysis>(F).Nodes, S.get<MemoryAnalysis>(F))) {
    const Effect Found = effectOf(N, Touched);
    if (!Found.Obstacle.empty())
      return Found.Obstacle;
    if (Found.Kind != Effect::None || Touched.isScratch() ||
        N.is(ptx::Opcode::Exit) || N.is(OpClass::Barrier))
      return "it calls a function that does more than compute";
  }
  return "";
}

static StringRef obstacleAround(Function &Kernel, Session &S) {
  const Reach &Whole = S.calls().at(&Kernel);
  const ptx::Function &Written = S.sourceOf(Kernel);
  if (S.Options.CheckBeforeStores)
    return "its values are to be checked before they are stored";
  if (S.plain().relocatable())
    return "it is compiled separately";
  if (Whole.Recurses)
    return "it recurses";
  if (Kernel.hasFnAttribute(note::WaitsForBlocks))
    return "it may wait for other blocks";
  if (!Written.directive(".reqnctapercluster").empty() ||
      !Written.directive(".explicitcluster").empty())
    return "it uses clusters";
  for (Function *Callee : drop_begin(Whole.Functions))
    if (const StringRef Why = obstacleInCallee(*Callee, S); !Why.empty())
      return Why;
  return "";
}

/// For each node, whether a thread may come to it after one that IsEarlier.
static std::vector<bool> following(const Dataflow &Flow,
                                   function_ref<bool(unsigned)> IsEarlier) {
  DenseSet<const BasicBlock *> Holding, Later;
  std::vector<bool> Follows(Flow.Nodes.size());
  for (const auto [Index, N] : enumerate(Flow.Nodes)) {
    Follows[Index] = Holding.contains(N.I->getParent());
    if (IsEarlier(Index))
      Holding.insert(N.I->getParent());
  }
  for (SmallVector<const BasicBlock *> Work(Holding.begin(), Holding.end());
       !Work.empty();)
    for (const BasicBlock *Next : successors(Work.pop_back_val()))
      if (Later.insert(Next).second)
        Work.push_back(Next);
  for (const auto [Index, N] : enumerate(Flow.Nodes))
    Follows[Index] = Follows[Index] || Later.contains(N.I->getParent());
  return Follows;
}

/// For each node, whether it may see what its block has written.
static std::vector<bool> afterWrites(const Dataflow &Flow,
                                     ArrayRef<Effect> Effects) {
  const auto Writes = [&](unsigned At) {
    return Effects[At].Kind == Effect::Write;
  };
  const auto Meets = [&](unsigned At) {
    return Flow.Nodes[At].is(OpClass::Barrier);
  };
  std::vector<bool> InThread = following(Flow, Writes);
  // Threads may wait for each other at different instructions.
  if (none_of(seq<unsigned>(Flow.Nodes.size()),
              [&](unsigned At) { return Meets(At) && InThread[At]; }))
    return InThread;
  return following(Flow, [&](unsigned At) { return Writes(At) || Meets(At); });
}

/// Whether one of Stale, which a dry run may read wrongly, could make it hang
/// or stray.
static bool steers(const Dataflow &Flow, ArrayRef<Access> Touched,
                   const DenseSet<unsigned> &Stale) {
  const auto IsKept = [&](unsigned At) {
    return Flow.Nodes[At].Op &&
           (Touched[At].isScratch() || Touched[At].Space == Space::Param ||
            Touched[At].Space == Space::Generic);
  };
  std::vector<bool> Tainted =
      Flow.dependents([&](unsigned At) { return Stale.contains(At); });
  // What is put into the block's own memory may come back from any load of it.
  const Function &Kernel = *Flow.Nodes.front().I->getFunction();
  if (any_of(seq<unsigned>(Tainted.size()), [&](unsigned At) {
        return Tainted[At] && Flow.Nodes[At].has(ptx::WritesMemory) &&
               IsKept(At);
      }))
    Tainted = Flow.dependents([&](unsigned At) {
      const Node &N = Flow.Nodes[At];
      return Stale.contains(At) || (N.is(OpClass::Load) && IsKept(At) &&
                                    !readsKernelParameter(Kernel, *N.Op));
    });
  return any_of(Flow.Nodes, [&](const Node &N) {
    return any_of(N.Inputs, [&](Dataflow::Edge Input) {
      const bool OnlyComputes =
          N.isPhi() || (N.Op && onlyComputes(N.Op->Class));
      return Tainted[Input.Node] && !OnlyComputes &&
             (N.isBranch() || Input.Role != ptx::Role::Value);
    });
  });
}

namespace {

/// Tells the accesses that go through parameters alone, and through which.
class Pointers {
public:
  Pointers(const Function &Kernel, const Dataflow &Flow)
      : Flow(Flow), Traced(traceBases(Kernel, Flow)) {
    SplitString(
        Kernel.getFnAttribute(ptx::ParametersAttribute).getValueAsString(),
        Names);
    for (const auto [N, Bases] : zip(Flow.Nodes, Traced.OfNodes))
      if (Traced.AreDistinct && N.Op && readsKernelParameter(Kernel, *N.Op) &&
          N.Inputs.empty() && has_single_bit(Bases))
        addParameter(*N.Op, Bases);
  }

  /// Those of N's last address; 0 unless all are parameters.
  uint64_t basesOf(const Node &N) const {
    return allBasesOf(N) & ~Known ? 0 : allBasesOf(N);
  }

  /// Whether N reads one of the module's variables, and promises that nothing
  /// writes it.
  bool readsTable(const Node &N) const {
    return N.has(ptx::Modifier::Nc) && Known &&
           (!N.Op->Symbol.empty() || allBasesOf(N)) && !(allBasesOf(N) & Known);
  }

  std::vector<PointerParameter> list(uint64_t Read, uint64_t Written) const {
    std::vector<PointerParameter> Listed;
    for (const auto &[Bit, Where] : Places)
      if (Read && Bit & (Read | Written))
        Listed.push_back({Where.Index, Where.Offset, (Bit & Written) != 0});
    return Listed;
  }

  SmallVector<StringRef> Names;

private:
  uint64_t allBasesOf(const Node &N) const {
    const auto Address =
        find_if(reverse(N.Op->Syntax.Operands),
                [](auto Words) { return Words.back().is("]"); });
    const auto Argument = N.Op->argumentOf((*Address)[1]);
    const auto From =
        Argument ? Flow.producerOf(N.I->getOperand(*Argument)) : std::nullopt;
    return From && !N.is(OpClass::Texture) ? Traced.OfNodes[*From] : 0;
  }

  void addParameter(const ptx::Operation &Op, uint64_t Bit) {
    const ptx::Tokens Words = *Op.address();
    unsigned Offset = 0;
    if (Words.size() != 3 &&
        (Words.size() != 5 || Words[3].Text.getAsInteger(0, Offset)))
      return;
    Places[Bit] = {
        static_cast<unsigned>(find(Names, Op.Symbol) - Names.begin()), Offset};
    Known |= Bit;
  }

  const Dataflow &Flow;
  const TracedBases Traced;
  std::map<uint64_t, PointerParameter> Places;
  uint64_t Known = 0;
};

} // namespace

Script writeScript(Function &Kernel, Session &S) {
  if (const StringRef Why = obstacleAround(Kernel, S); !Why.empty())
    return {Why.str()};
  const Dataflow &Flow = S.get<DataflowAnalysis>(Kernel);
  const std::vector<Access> &Touched = S.get<MemoryAnalysis>(Kernel);
  const Pointers Through(Kernel, Flow);
  Script Made{.Parameters = static_cast<unsigned>(Through.Names.size())};
  std::vector<Effect> Effects;
  uint64_t Written = 0, OnlyRead = 0;
  bool MayWriteAnywhere = S.Options.AnyLoadMayRace;
  for (const auto [Index, N] : enumerate(Flow.Nodes)) {
    const Effect Found = Effects.emplace_back(effectOf(N, Touched[Index]));
    if (!Found.Obstacle.empty())
      return {Found.Obstacle.str()};
    if (Found.Kind == Effect::Position)
      Made.Positions.push_back(Index);
    if (Found.Kind == Effect::Write) {
      Made.Writes.push_back(Index);
      Written |= Through.basesOf(N);
      MayWriteAnywhere |= !Through.basesOf(N);
    }
  }
  if (Made.Writes.empty())
    return {"it writes nothing"};
  if (Made.Parameters > sdcopt_runtime_v2::MostParameters)
    return {"it has too many parameters"};
  if (mayRaceInBlock(Kernel, S))
    return {"its threads may race in shared memory"};

  const std::vector<bool> Late = afterWrites(Flow, Effects);
  DenseSet<unsigned> Stale;
  for (const auto [Index, N] : enumerate(Flow.Nodes)) {
    const Effect::KindType Kind = Effects[Index].Kind;
    if (Kind != Effect::Read && Kind != Effect::Fetch)
      continue;
    const uint64_t Bases = Through.basesOf(N);
    if ((Bases || Through.readsTable(N)) && !MayWriteAnywhere &&
        !(Bases & Written)) {
      OnlyRead |= Bases;
      continue;
    }
    if (Kind == Effect::Fetch)
      return {"it copies asynchronously from memory that it may write"};
    Made.Folded.push_back(Index);
    if (Late[Index] && (!N.has(ptx::Modifier::Nc) || Touched[Index].MayRace))
      Stale.insert(Index);
  }
  const bool CallsAnything =
      !all_of(drop_begin(S.calls().at(&Kernel).Functions),
              [](const Function *F) { return isMathematical(*F); });
  if (!Stale.empty() && (CallsAnything || steers(Flow, Touched, Stale)))
    return {"what it may have written steers it"};
  Made.Pointers = Through.list(OnlyRead, Written);
  return Made;
}

} // namespace sdc
