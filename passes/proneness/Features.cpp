#include "passes/proneness/Features.h"

#include "passes/proneness/FlipFates.h"
#include "passes/proneness/Magnitudes.h"
#include "passes/proneness/Reachability.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/PassInstrumentation.h"

#include <cmath>

using namespace llvm;
using sdc::ptx::OpClass;
using sdc::ptx::Role;
using sdc::ptx::Space;

namespace sdc {

AnalysisKey FeatureAnalysis::Key;

void registerAnalyses(FunctionAnalysisManager &Analyses) {
  Analyses.registerPass([] { return PassInstrumentationAnalysis(); });
  Analyses.registerPass([] { return DominatorTreeAnalysis(); });
  Analyses.registerPass([] { return PostDominatorTreeAnalysis(); });
  Analyses.registerPass([] { return LoopAnalysis(); });
  Analyses.registerPass([] { return DataflowAnalysis(); });
  Analyses.registerPass([] { return MemoryAnalysis(); });
  Analyses.registerPass([] { return FeatureAnalysis(); });
}

namespace {

class Extractor {
public:
  Extractor(Function &F, FunctionAnalysisManager &Analyses)
      : Flow(Analyses.getResult<DataflowAnalysis>(F)), Nodes(Flow.Nodes),
        Accesses(Analyses.getResult<MemoryAnalysis>(F)),
        Joins(Analyses.getResult<PostDominatorTreeAnalysis>(F)),
        Magnitudes(magnitudesOf(Flow)), Values(Nodes.size() + Hubs),
        Slice(Nodes.size() + Hubs), Rows(Nodes.size()) {}

  FunctionFeatures run() {
    connect();
    ownAttributes();
    function();
    steering();
    launch();
    propagation();
    std::vector<std::pair<unsigned, unsigned>> Order;
    for (const auto [Index, N] : enumerate(Nodes))
      if (N.Op && N.Op->Results)
        Order.emplace_back(ptx::siteOf(*N.I)->Index, Index);
    sort(Order);
    FunctionFeatures Result;
    for (const auto &[Position, Index] : Order) {
      Result.Sites.push_back(*ptx::siteOf(*Nodes[Index].I));
      Result.Mnemonics.push_back(Nodes[Index].Op->Syntax.mnemonic());
      // Quarters survive any spreadsheet, and any last bit of libm's.
      for (float &Value : Rows[Index].Values)
        Value = std::round(4 * Value) / 4 + 0.0F;
      Result.Rows.push_back(Rows[Index]);
    }
    return Result;
  }

private:
  /// Extra nodes, one for each base, join the stores to shared and local memory
  /// with the loads, without an edge for every pair.
  static constexpr unsigned Hubs = 64;
  using NodeTest = function_ref<bool(const Dataflow::Node &)>;

  const Access &accessOf(const Dataflow::Node &N) const {
    return Accesses[&N - Nodes.data()];
  }
  bool isOutput(const Dataflow::Node &N) const {
    return N.has(ptx::WritesMemory) && !accessOf(N).isScratch();
  }

  void connect() {
    for (const auto [Index, N] : enumerate(Nodes)) {
      for (const Dataflow::Edge &User : N.Users) {
        Slice.addEdge(Index, User.Node);
        if (User.Role != Role::Address)
          Values.addEdge(Index, User.Node);
      }
      for (unsigned Bit = 0; Bit < Hubs && accessOf(N).isScratch(); ++Bit) {
        if (!(accessOf(N).Bases >> Bit & 1))
          continue;
        for (Reachability *G : {&Values, &Slice}) {
          if (N.has(ptx::WritesMemory))
            G->addEdge(Index, Nodes.size() + Bit);
          if (N.has(ptx::ReadsMemory))
            G->addEdge(Nodes.size() + Bit, Index);
        }
      }
    }
  }

  void store(Feature Which, ArrayRef<float> Column) {
    for (const auto [Row, Value] : zip(Rows, Column))
      Row[Which] = Value;
  }

  std::vector<float>
  distances(const Reachability &G, NodeTest IsGoal,
            function_ref<float(const Dataflow::Node &)> Weight) const {
    std::vector<float> Column = G.distances(
        [&](unsigned N) { return N < Nodes.size() && IsGoal(Nodes[N]); },
        [&](unsigned N) { return N < Nodes.size() ? Weight(Nodes[N]) : 0; });
    for (float &Value : Column)
      Value = std::isinf(Value) ? Unreached : std::min(Value, Unreached - 1);
    return Column;
  }

  std::vector<float> steps(const Reachability &G, NodeTest IsGoal) const {
    return distances(G, IsGoal, [](const Dataflow::Node &N) -> float {
      return !N.isPhi() && !N.is(OpClass::Move);
    });
  }

  void storeReaches(Feature Which, const Reachability &G, NodeTest IsGoal) {
    std::vector<float> Column = steps(G, IsGoal);
    for (float &Value : Column)
      Value = Value < Unreached;
    store(Which, Column);
  }

  void describeOperands(const Dataflow::Node &N, FeatureRow &Row) const {
    Row[Feature::Literal] = -Unreached;
    for (unsigned Operand = 1; Operand < N.Op->Syntax.Operands.size();
         ++Operand) {
      const auto Value = Flow.constantOperand(N, Operand);
      const auto From = Flow.producerOfOperand(N, Operand);
      Row[Feature::Constants] +=
          Value ||
          (From && Nodes[*From].Op && Nodes[*From].Op->Memory == Space::Param);
      if (Value)
        Row[Feature::Literal] =
            std::round(operandMagnitude(Flow, N, Operand, Magnitudes));
    }
    if (N.is(OpClass::Compare))
      Row[Feature::Relation] = N.testsEquality() ? 1 : 2;
  }

  /// An OpClass; -1 for none, -2 for a phi, and -3 for a branch.
  float classOfLast(ArrayRef<Dataflow::Edge> Edges) const {
    if (Edges.empty())
      return -1;
    const Dataflow::Node &Last =
        Nodes[std::ranges::max(Edges, {}, &Dataflow::Edge::Node).Node];
    return Last.Op        ? static_cast<float>(Last.Op->Class)
           : Last.isPhi() ? -2
                          : -3;
  }

  void ownAttributes() {
    const std::vector<bool> Varies = Flow.dependents([&](unsigned Index) {
      const Dataflow::Node &N = Nodes[Index];
      return N.Op && (N.Op->Special == ptx::SpecialKind::PerThread ||
                      !N.Op->NotRepeatable.empty() || N.has(ptx::Collective));
    });
    const std::vector<bool> ByBlock = Flow.dependentsOfBlockIndex();
    const std::vector<bool> Loaded = Flow.dependents([&](unsigned Index) {
      return Nodes[Index].has(ptx::ReadsMemory) &&
             Accesses[Index].Space != Space::Param;
    });
    double Hottest = 0;
    for (const Dataflow::Node &N : Nodes)
      Hottest = std::max(Hottest, N.Executions);
    // Where lanes store to one address, only one of them counts.
    storeReaches(Feature::CommonStore, Slice, [&](const auto &N) {
      const auto Address = N.addressInput();
      return isOutput(N) && (!Address || !Varies[*Address]);
    });
    for (const auto [Index, N, Row] : enumerate(Nodes, Rows)) {
      if (!N.Op || !N.Op->Results)
        continue;
      const unsigned Width = N.resultBits() / N.Op->Results;
      Row[Feature::OpcodeClass] = static_cast<float>(N.Op->Class);
      Row[Feature::IsFloat] = holdsFloat(Flow, N);
      Row[Feature::Magnitude] = std::round(Magnitudes[Index]);
      Row[Feature::Size] = N.Op->Size;
      Row[Feature::EndsLoop] = Flow.steersLoopExit(N);
      for (const Dataflow::Edge &User : N.Users)
        Row[Feature::GuardedShare] = std::min<float>(
            Row[Feature::GuardedShare], std::log2(Nodes[User.Node].RarestWay));
      describeOperands(N, Row);
      Row[Feature::Width] = Width;
      Row[Feature::MemorySpace] =
          N.is(OpClass::Load) ? 1 + static_cast<float>(accessOf(N).Space) : 0;
      Row[Feature::IsUniform] = !Varies[Index];
      Row[Feature::LoopDepth] = N.LoopDepth;
      Row[Feature::Executions] = std::log2(N.Executions);
      Row[Feature::Users] = N.Users.size();
      Row[Feature::TrueShare] = Width == 1 ? 100 * N.Holds : -1;
      Row[Feature::Heat] = std::log2(N.Executions / Hottest);
      Row[Feature::ByBlock] = ByBlock[Index];
      Row[Feature::FromMemory] = Loaded[Index];
      Row[Feature::ProducerClass] = classOfLast(N.Inputs);
      Row[Feature::UserClass] = classOfLast(N.Users);
    }
  }

  bool usedAsAddress(const Dataflow::Node &N, NodeTest By) const {
    return any_of(N.Users, [&](const Dataflow::Edge &User) {
      return User.Role == Role::Address && By(Nodes[User.Node]);
    });
  }

  void function() {
    storeReaches(Feature::FeedsAddress, Values, [&](const auto &N) {
      return usedAsAddress(N, [](const auto &) { return true; });
    });
    store(Feature::GlobalAddressDistance, steps(Values, [&](const auto &N) {
            return usedAsAddress(
                N, [&](const auto &U) { return !accessOf(U).isScratch(); });
          }));
    store(Feature::SharedAddressDistance, steps(Values, [&](const auto &N) {
            return usedAsAddress(
                N, [&](const auto &U) { return accessOf(U).isScratch(); });
          }));
    const auto IsBranch = [](const Dataflow::Node &N) { return N.isBranch(); };
    storeReaches(Feature::FeedsBranch, Values, IsBranch);
    store(Feature::BranchDistance, steps(Values, IsBranch));
    storeReaches(Feature::FeedsLoopCounter, Values,
                 [](const auto &N) { return N.EndsLoop; });
    storeReaches(Feature::FeedsStoredValue, Values,
                 [&](const auto &N) { return isOutput(N); });
    storeReaches(Feature::FeedsAtomic, Slice,
                 [](const auto &N) { return N.is(OpClass::Atomic); });
    storeReaches(Feature::FeedsExchange, Values,
                 [](const auto &N) { return N.is(OpClass::Exchange); });
  }

  void steering() {
    const auto Compares = [](const auto &N) { return N.is(OpClass::Compare); };
    store(Feature::CompareDistance, steps(Values, Compares));
    const std::vector<float> Tests = distances(
        Slice, [&](const auto &N) { return isOutput(N); },
        [&](const auto &N) -> float { return Compares(N); });
    const std::vector<float> ToBranch =
        steps(Values, [](const auto &N) { return N.isBranch(); });
    for (unsigned Index = Nodes.size(); Index--;) {
      const Dataflow::Node &N = Nodes[Index];
      FeatureRow &Row = Rows[Index];
      Row[Feature::OnlyCompared] =
          Tests[Index] > 0 && Row[Feature::CompareDistance] < Unreached;
      Row[Feature::BranchShare] =
          N.isBranch() ? 100 * std::min(N.Holds, 1 - N.Holds) : -1;
      float Nearest = Unreached;
      for (const Dataflow::Edge &User : N.Users)
        if (User.Node > Index && ToBranch[User.Node] < Nearest) {
          Nearest = ToBranch[User.Node];
          Row[Feature::BranchShare] = Rows[User.Node][Feature::BranchShare];
        }
    }
  }

  /// What the code gives away of its launch, and of the function as a whole.
  void launch() {
    FeatureRow Whole;
    double All = 1e-9, Floats = 0;
    const auto Raise = [&](Feature Which, bool If, float To) {
      Whole[Which] = std::max(Whole[Which], If ? To : 0);
    };
    for (const Dataflow::Node &N : Nodes) {
      if (!N.Op)
        continue;
      const ptx::Special Read = N.Op->Register;
      Raise(Feature::BlockAxes, Read == ptx::Special::ThreadIndex,
            N.Op->Axis + 1);
      Raise(Feature::GridAxes, Read == ptx::Special::BlockIndex,
            N.Op->Axis + 1);
      Raise(Feature::StridesOverGrid, Read == ptx::Special::BlockCount, 1);
      Raise(Feature::HasBarrier, N.is(OpClass::Barrier), 1);
      All += N.Executions;
      Floats += N.Op->IsFloat * N.Executions;
    }
    Whole[Feature::FunctionSize] = std::round(std::log2(Nodes.size() + 1));
    Whole[Feature::FloatShare] = 10 * std::round(10 * Floats / All);
    for (FeatureRow &Row : Rows)
      for (const Feature F :
           {Feature::BlockAxes, Feature::GridAxes, Feature::StridesOverGrid,
            Feature::HasBarrier, Feature::FunctionSize, Feature::FloatShare})
        Row[F] = Whole[F];
  }

  void neighboursFates() {
    double All = 1e-9, Silent = 0;
    for (const auto [N, Row] : zip(Nodes, Rows)) {
      const double Weight = N.Op && N.Op->Results ? N.Executions : 0;
      All += Weight;
      Silent += Weight * Row[Feature::SilentChance];
    }
    for (const auto [N, Row] : zip(Nodes, Rows)) {
      Row[Feature::MeanSilentChance] = 5 * std::round(Silent / All / 5);
      for (const Dataflow::Edge &User : N.Users)
        Row[Feature::UserSilentChance] =
            std::max(Row[Feature::UserSilentChance],
                     Nodes[User.Node].has(ptx::WritesMemory)
                         ? 100
                         : Rows[User.Node][Feature::SilentChance]);
    }
  }

  void propagation() {
    const auto IsOutput = [&](const Dataflow::Node &N) { return isOutput(N); };
    store(Feature::SliceSize, Slice.reachCounts([&](unsigned N) {
      return N < Nodes.size() && !Nodes[N].isPhi();
    }));
    store(Feature::StoresReached, Slice.reachCounts([&](unsigned N) {
      return N < Nodes.size() && isOutput(Nodes[N]);
    }));
    store(Feature::StoreDistance, steps(Slice, IsOutput));
    store(Feature::MaskingOnPath,
          distances(Slice, IsOutput,
                    [](const auto &N) -> float { return N.has(ptx::Masks); }));
    store(Feature::AdditionsOnPath,
          distances(Slice, IsOutput, [](const auto &N) -> float {
            // A loop adds once in each round.
            const bool Adds = N.is(OpClass::Add) || N.is(OpClass::Tensor) ||
                              N.is(OpClass::MultiplyAdd);
            return Adds && N.Op->IsFloat ? N.Executions : 0;
          }));
    for (const auto [Row, Traced] :
         zip(Rows, fatesOf(Flow, Accesses, Magnitudes, Joins))) {
      Row[Feature::OutputChance] = 100 * Traced.Output;
      Row[Feature::SymptomChance] = 100 * Traced.Symptom;
      Row[Feature::SkipChance] = 100 * Traced.Skip;
      Row[Feature::SilentChance] = 100 * (Traced.Output + Traced.Skip);
      Row[Feature::LargeErrorShare] = 100 * Traced.LargeShare;
      Row[Feature::ScalingOnPath] = Traced.Shrinking;
      Row[Feature::LowBitsChance] = std::round(100 * Traced.OfLowBits);
      Row[Feature::HighBitsChance] = std::round(100 * Traced.OfHighBits);
      Row[Feature::DivertChance] = std::round(100 * Traced.Diverts);
      Row[Feature::LanesUsed] = std::round(100 * Traced.Lanes);
    }
    neighboursFates();
    store(Feature::ChoiceDistance, steps(Values, [](const auto &N) {
            return N.is(OpClass::MinMax) || N.is(OpClass::Select);
          }));
    store(Feature::NarrowingDistance, steps(Values, [&](const auto &N) {
            if (!N.is(OpClass::Convert) || N.Inputs.empty())
              return N.has(ptx::WritesMemory) && N.Op->Bits < 32;
            const Dataflow::Node &From = Nodes[N.Inputs.back().Node];
            return N.resultBits() < From.resultBits() ||
                   (!N.Op->IsFloat && holdsFloat(Flow, From));
          }));
    storeReaches(Feature::SpreadsByShared, Slice, [&](const auto &N) {
      return N.has(ptx::WritesMemory) && accessOf(N).Space == Space::Shared;
    });
    storeReaches(Feature::SpreadsByShuffle, Slice,
                 [](const auto &N) { return N.has(ptx::Collective); });
  }

  const Dataflow &Flow;
  const std::vector<Dataflow::Node> &Nodes;
  const std::vector<Access> &Accesses;
  const PostDominatorTree &Joins;
  const std::vector<float> Magnitudes;
  /// Where a value flows as data; and that with all that it addresses.
  Reachability Values, Slice;
  std::vector<FeatureRow> Rows;
};

} // namespace

FunctionFeatures FeatureAnalysis::run(Function &F,
                                      FunctionAnalysisManager &Analyses) {
  return Extractor(F, Analyses).run();
}

} // namespace sdc
