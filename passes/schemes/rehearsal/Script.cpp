#include "passes/schemes/rehearsal/Script.h"

#include "passes/Session.h"
#include "passes/schemes/rehearsal/Origins.h"
#include "passes/schemes/rehearsal/Races.h"
#include "passes/schemes/rehearsal/Steering.h"
#include "runtime/Score.h"

#include "llvm/ADT/SmallVectorExtras.h"

#include <cmath>

using namespace llvm;
using sdc::ptx::OpClass;
using sdc::ptx::Space;

namespace sdc {

using Node = Dataflow::Node;

/// Over the kernel, for one question. It keeps the time linear.
static constexpr size_t MostWalks = 24;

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
  if (S.Options.CheckBeforeStores)
    return "its values are to be checked before they are stored";
  if (S.plain().relocatable())
    return "it is compiled separately";
  if (Whole.Recurses)
    return "it recurses";
  if (Whole.SynchronisesGrid)
    return "it waits for other blocks";
  if (!S.sourceOf(Kernel).directive(".blocksareclusters").empty())
    return "its grid counts clusters";
  for (Function *Callee : drop_begin(Whole.Functions))
    if (const StringRef Why = obstacleInCallee(*Callee, S); !Why.empty())
      return Why;
  return "";
}

namespace {

/// The reads of memory outside the block, by how they may meet its writes.
struct Reads {
  /// Through the pointers that it writes through, or unknown ones.
  std::vector<unsigned> Own;
  /// Through pointers that it finds in Tables.
  std::vector<unsigned> Indirect;
  /// Through other pointers, by their words: those that are not much more often
  /// read than it writes, and the rest.
  std::map<std::set<ParameterWord>, std::vector<unsigned>> Cheap;
  std::set<ParameterWord> OfRest;
  Origin OfIndirect;
};

} // namespace

static Origin originOf(const Origins &Traced, const Node &N) {
  const Origin Found = Traced.ofAccess(N);
  return Found == Origin() ? Origin{.IsUnknown = true} : Found;
}

static std::optional<Reads> sortReads(const Dataflow &Flow,
                                      ArrayRef<Effect> Effects,
                                      const Origins &Traced,
                                      const Origin &Written, double Writes) {
  Reads Sorted;
  std::vector<std::pair<unsigned, Origin>> Others;
  std::map<ParameterWord, double> Load;
  for (const auto [Index, N] : enumerate(Flow.Nodes)) {
    const Effect::KindType Kind = Effects[Index].Kind;
    if (Kind != Effect::Read && Kind != Effect::Fetch)
      continue;
    Origin From = originOf(Traced, N);
    // `nc` promises that nothing writes the variable.
    From.IsVariable &= !N.has(ptx::Modifier::Nc);
    if (From.IsOwn && From.isDirect() && From.Words.empty())
      continue;
    const bool IsApart = Written.isDirect() && !From.sharesWordWith(Written) &&
                         !From.IsVariable && !From.IsUnknown;
    if (IsApart && From.isDirect()) {
      for (const ParameterWord Word : From.Words)
        Load[Word] += Kind == Effect::Fetch ? HUGE_VAL : N.Executions;
      Others.emplace_back(Index, std::move(From));
    } else if (Kind == Effect::Fetch) {
      return std::nullopt;
    } else {
      (IsApart ? Sorted.Indirect : Sorted.Own).push_back(Index);
      if (IsApart)
        Sorted.OfIndirect.add(From);
    }
  }
  for (const auto &[Index, From] : Others) {
    const bool IsCheap = all_of(From.Words, [&](ParameterWord Word) {
      return Load[Word] <= 1.5 * Writes;
    });
    if (IsCheap && !From.Words.empty())
      Sorted.Cheap[From.Words].push_back(Index);
    else
      Sorted.OfRest.insert(From.Words.begin(), From.Words.end());
  }
  return Sorted;
}

static void listPointers(Script &Made, const std::set<ParameterWord> &Words,
                         PointerParameter::Use How) {
  for (const auto [Index, Offset] : Words)
    if (const PointerParameter Word{Index, static_cast<unsigned>(Offset), How};
        !is_contained(Made.Pointers, Word))
      Made.Pointers.push_back(Word);
}

/// Takes each of the Own reads to follow only the writes through its own
/// pointers, and leaves it to the launch to show the others apart.
static void separateUpdates(Script &Made, ArrayRef<unsigned> Own,
                            const Dataflow &Flow, const Origins &Traced,
                            std::vector<bool> &Late) {
  std::map<std::set<ParameterWord>, std::vector<unsigned>> ByWords;
  for (const unsigned At : Own)
    if (const Origin From = originOf(Traced, Flow.Nodes[At]);
        From.isDirect() && Late[At])
      ByWords[From.Words].push_back(At);
  if (ByWords.size() > MostWalks)
    return;
  for (const auto &[Words, Loads] : ByWords) {
    const Origin From{Words};
    const std::vector<bool> After = afterWrites(Flow, [&](unsigned At) {
      return binary_search(Made.Writes, At) &&
             From.sharesWordWith(Traced.ofAccess(Flow.Nodes[At]));
    });
    for (const unsigned At : Loads)
      Late[At] = After[At];
    listPointers(Made, Words, PointerParameter::IsUpdated);
  }
}

/// Folds as many of the reads as a dry run survives, and leaves the others to
/// conditions on the launch. False if it does not survive those that it must.
static bool chooseFolds(Script &Made, const Reads &Sorted,
                        const Origin &Written,
                        function_ref<bool(ArrayRef<unsigned>)> IsSafe) {
  Made.Reread = Sorted.Own;
  if (!IsSafe(Made.Reread))
    return false;
  const auto With = [&](ArrayRef<unsigned> More) {
    std::vector<unsigned> Both = Made.Reread;
    append_range(Both, Made.Folded);
    append_range(Both, More);
    return Both;
  };
  using enum PointerParameter::Use;
  if (IsSafe(With(Sorted.Indirect))) {
    Made.Reread = With(Sorted.Indirect);
  } else if (Sorted.OfIndirect.IsUnknown) {
    return false;
  } else {
    listPointers(Made, Sorted.OfIndirect.Tables, IsNull);
    listPointers(Made, Sorted.OfIndirect.Words, IsRead);
  }
  size_t Tries = 0;
  for (const auto &[Words, Loads] : Sorted.Cheap) {
    const bool Folds = Tries++ < MostWalks && IsSafe(With(Loads));
    if (Folds)
      append_range(Made.Folded, Loads);
    listPointers(Made, Words, Folds ? IsFolded : IsRead);
  }
  listPointers(Made, Sorted.OfRest, IsRead);
  if (!Made.Pointers.empty())
    listPointers(Made, Written.Words, IsWritten);
  return true;
}

/// A bulk store takes its values from shared memory.
static std::vector<unsigned> stagedFor(const Script &Made, const Dataflow &Flow,
                                       ArrayRef<Access> Touched) {
  std::vector<unsigned> Staged;
  if (any_of(Made.Writes,
             [&](unsigned At) { return Flow.Nodes[At].is(ptx::Opcode::Cp); }))
    for (const auto [Index, N] : enumerate(Flow.Nodes))
      if (N.is(OpClass::Store) && !N.is(ptx::Opcode::Cp) &&
          is_contained({Space::Shared, Space::Generic}, N.Op->Memory) &&
          Touched[Index].Space != Space::Local)
        Staged.push_back(Index);
  return Staged;
}

Script writeScript(Function &Kernel, Session &S) {
  if (const StringRef Why = obstacleAround(Kernel, S); !Why.empty())
    return {Why.str()};
  const Dataflow &Flow = S.get<DataflowAnalysis>(Kernel);
  const std::vector<Access> &Touched = S.get<MemoryAnalysis>(Kernel);
  std::vector<Effect> Effects;
  for (const auto [N, Where] : zip(Flow.Nodes, Touched))
    if (const Effect Found = Effects.emplace_back(effectOf(N, Where));
        !Found.Obstacle.empty())
      return {Found.Obstacle.str()};

  const Origins Traced(Kernel, Flow);
  Script Made{.Parameters = Traced.parameters()};
  Origin Written{.IsUnknown = S.Options.AnyLoadMayRace};
  double Writes = 0;
  for (const auto [Index, N] : enumerate(Flow.Nodes)) {
    if (Effects[Index].Kind == Effect::Position)
      Made.Positions.push_back(Index);
    if (Effects[Index].Kind != Effect::Write)
      continue;
    Made.Writes.push_back(Index);
    Made.Accumulates |= N.is(OpClass::Atomic) || N.has(ptx::Modifier::Reduce);
    Written.add(originOf(Traced, N));
    Writes += N.Executions;
  }
  if (Made.Writes.empty())
    return {"it writes nothing"};
  if (Made.Parameters > sdcopt_runtime_v2::MostParameters)
    return {"it has too many parameters"};
  if (mayRaceInBlock(Kernel, S))
    return {"its threads may race in shared memory"};
  if (storesTiming(Flow))
    return {"a result may depend on scheduling"};
  const auto Sorted = sortReads(Flow, Effects, Traced, Written, Writes);
  if (!Sorted)
    return {"it copies asynchronously from memory that it may write"};

  const bool CallsAnything =
      !all_of(drop_begin(S.calls().at(&Kernel).Functions),
              [](const Function *F) { return isMathematical(*F); });
  const auto IsHarmless = [&](ArrayRef<unsigned> Wrong) {
    return Wrong.empty() || (!CallsAnything && !steers(Flow, Touched, Wrong));
  };
  // A dry run would wait in vain for what another block writes.
  const bool MayWait = Kernel.hasFnAttribute(note::WaitsForBlocks);
  std::vector<bool> Late = afterWrites(
      Flow, [&](unsigned At) { return Effects[At].Kind == Effect::Write; });
  const auto IsSafe = [&](ArrayRef<unsigned> Folded) {
    return IsHarmless(filter_to_vector(Folded, [&](unsigned At) {
      return (Late[At] || MayWait) &&
             (!Flow.Nodes[At].has(ptx::Modifier::Nc) || Touched[At].MayRace);
    }));
  };
  if (Written.isDirect() && !IsSafe(Sorted->Own))
    separateUpdates(Made, Sorted->Own, Flow, Traced, Late);
  if (!chooseFolds(Made, *Sorted, Written, IsSafe))
    return {"what it may have written steers it"};
  // A repair needs every address apart from the values, but has no Reread.
  Made.FixedAddresses = !Made.Reread.empty() || IsHarmless(Made.Folded);
  Made.Steered =
      Made.Reread.empty()
          ? std::vector<bool>(Flow.Nodes.size())
          : steeredBy(Flow, Touched, S.get<PostDominatorTreeAnalysis>(Kernel),
                      to_vector(concat<unsigned>(Made.Reread, Made.Folded)));
  Made.Staged = stagedFor(Made, Flow, Touched);
  return Made;
}

} // namespace sdc
