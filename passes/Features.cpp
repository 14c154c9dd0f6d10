#include "passes/Features.h"

#include "passes/Graph.h"
#include "passes/Memory.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/PassInstrumentation.h"

#include <bit>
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
  Analyses.registerPass([] { return LoopAnalysis(); });
  Analyses.registerPass([] { return DataflowAnalysis(); });
  Analyses.registerPass([] { return MemoryAnalysis(); });
  Analyses.registerPass([] { return FeatureAnalysis(); });
}

/// log2 of the size of a literal: `0f3F800000`, `0d...` or a plain number.
static std::optional<float> literalMagnitude(ptx::Tokens Operand) {
  StringRef Text = Operand.back().Text;
  if (Operand.back().Kind != ptx::TokenKind::Number)
    return std::nullopt;
  const bool Single = Text.consume_front_insensitive("0f"),
             Double = !Single && Text.consume_front_insensitive("0d");
  uint64_t Bits = 0;
  double Value = 0;
  if (!Text.rtrim('U').getAsInteger(Single || Double ? 16 : 0, Bits))
    Value = Single   ? std::bit_cast<float>(Lo_32(Bits))
            : Double ? std::bit_cast<double>(Bits)
                     : static_cast<double>(Bits);
  else if (Text.getAsDouble(Value))
    return std::nullopt;
  if (!std::isnormal(Value))
    return std::nullopt;
  return std::ilogb(Value);
}

namespace {

class Extractor {
public:
  Extractor(Function &F, FunctionAnalysisManager &Analyses)
      : Flow(Analyses.getResult<DataflowAnalysis>(F)), Nodes(Flow.Nodes),
        Accesses(Analyses.getResult<MemoryAnalysis>(F)),
        Loops(Analyses.getResult<LoopAnalysis>(F)), Values(Nodes.size() + Hubs),
        Slice(Nodes.size() + Hubs), Rows(Nodes.size()) {}

  FunctionFeatures run() {
    connect();
    ownAttributes();
    function();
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
  bool isScratch(const Dataflow::Node &N) const {
    return is_contained({Space::Shared, Space::Local}, accessOf(N).Space);
  }
  bool isOutput(const Dataflow::Node &N) const {
    return N.has(ptx::WritesMemory) && !isScratch(N);
  }

  void connect() {
    for (const auto [Index, N] : enumerate(Nodes)) {
      for (const Dataflow::Edge &User : N.Users) {
        Slice.addEdge(Index, User.Node);
        if (User.Role != Role::Address)
          Values.addEdge(Index, User.Node);
      }
      for (unsigned Bit = 0; Bit < Hubs && isScratch(N); ++Bit) {
        if (!(accessOf(N).Bases >> Bit & 1))
          continue;
        for (Graph *G : {&Values, &Slice}) {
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
  distances(const Graph &G, NodeTest IsGoal,
            function_ref<float(const Dataflow::Node &)> Weight) const {
    std::vector<float> Column = G.distances(
        [&](unsigned N) { return N < Nodes.size() && IsGoal(Nodes[N]); },
        [&](unsigned N) { return N < Nodes.size() ? Weight(Nodes[N]) : 0; });
    for (float &Value : Column)
      Value = std::isinf(Value) ? Unreached : std::min(Value, Unreached - 1);
    return Column;
  }

  std::vector<float> steps(const Graph &G, NodeTest IsGoal) const {
    return distances(G, IsGoal, [](const Dataflow::Node &N) -> float {
      return !N.isPhi() && !N.is(OpClass::Move);
    });
  }

  void storeReaches(Feature Which, const Graph &G, NodeTest IsGoal) {
    std::vector<float> Column = steps(G, IsGoal);
    for (float &Value : Column)
      Value = Value < Unreached;
    store(Which, Column);
  }

  /// With loaded values and parameters taken to be about 1.
  float magnitudeOf(const Dataflow::Node &N) const {
    if (N.Op && N.Op->Class > OpClass::Convert)
      return 0;
    SmallVector<float> Sizes;
    for (const Dataflow::Edge &Input : N.Inputs)
      Sizes.push_back(Rows[Input.Node][Feature::Magnitude]);
    if (N.Op && !N.is(OpClass::Shift) && !N.is(OpClass::Logic))
      for (const ptx::Tokens Operand : N.Op->Syntax.Operands)
        if (const auto Size = literalMagnitude(Operand))
          Sizes.push_back(*Size);
    if (Sizes.empty() || N.resultBits() == 1)
      return 0;
    const float Size = N.is(OpClass::Multiply) && Sizes.size() > 1
                           ? Sizes[0] + Sizes[1]
                           : *max_element(Sizes);
    return std::clamp(Size, -32.0F, 32.0F);
  }

  /// log2 of the factor by which a literal shrinks an error that passes N.
  static float shrinking(const Dataflow::Node &N) {
    if (!N.Op || !N.Op->IsFloat ||
        !(N.is(OpClass::Multiply) || N.is(OpClass::MultiplyAdd)))
      return 0;
    for (const ptx::Tokens Operand :
         ArrayRef(N.Op->Syntax.Operands).take_front(3))
      if (const auto Size = literalMagnitude(Operand))
        return std::max(-*Size, 0.0F);
    return 0;
  }

  void ownAttributes() {
    std::vector<bool> Varies(Nodes.size());
    Flow.propagateForward([&](unsigned Index) {
      const Dataflow::Node &N = Nodes[Index];
      if (Varies[Index])
        return false;
      Varies[Index] =
          (N.Op && (N.Op->Special == ptx::SpecialKind::PerThread ||
                    !N.Op->NotRepeatable.empty() || N.has(ptx::Collective))) ||
          any_of(N.Inputs, [&](const auto &In) { return Varies[In.Node]; });
      return static_cast<bool>(Varies[Index]);
    });
    for (const auto [Index, N, Row] : enumerate(Nodes, Rows)) {
      Row[Feature::Magnitude] = magnitudeOf(N);
      if (!N.Op || !N.Op->Results)
        continue;
      const unsigned Width = N.resultBits() / N.Op->Results;
      Row[Feature::OpcodeClass] = static_cast<float>(N.Op->Class);
      Row[Feature::IsFloat] = Width > 1 && holdsFloat(N);
      Row[Feature::Width] = Width;
      Row[Feature::MemorySpace] =
          N.is(OpClass::Load) ? 1 + static_cast<float>(accessOf(N).Space) : 0;
      Row[Feature::IsUniform] = !Varies[Index];
      Row[Feature::LoopDepth] = N.LoopDepth;
      Row[Feature::Executions] = std::log2(N.executions());
      Row[Feature::Users] = N.Users.size();
    }
  }

  /// Moves, loads and shuffles are often untyped; their users tell.
  bool holdsFloat(const Dataflow::Node &N, unsigned Hops = 2) const {
    if (N.Op && N.Op->IsFloat)
      return true;
    const bool Untyped = N.isPhi() || N.is(OpClass::Move) ||
                         N.is(OpClass::Load) || N.is(OpClass::Exchange);
    return Untyped && Hops && !N.Users.empty() &&
           N.Users.front().Role == Role::Value &&
           !Nodes[N.Users.front().Node].is(OpClass::Convert) &&
           holdsFloat(Nodes[N.Users.front().Node], Hops - 1);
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
            return usedAsAddress(N,
                                 [&](const auto &U) { return !isScratch(U); });
          }));
    store(Feature::SharedAddressDistance, steps(Values, [&](const auto &N) {
            return usedAsAddress(N,
                                 [&](const auto &U) { return isScratch(U); });
          }));
    const auto IsBranch = [](const Dataflow::Node &N) { return N.isBranch(); };
    storeReaches(Feature::FeedsBranch, Values, IsBranch);
    store(Feature::BranchDistance, steps(Values, IsBranch));
    storeReaches(Feature::FeedsLoopCounter, Values, [&](const auto &N) {
      const Loop *L = Loops.getLoopFor(N.I->getParent());
      return N.isBranch() && L && L->isLoopExiting(N.I->getParent());
    });
    storeReaches(Feature::FeedsStoredValue, Values,
                 [&](const auto &N) { return isOutput(N); });
    storeReaches(Feature::FeedsAtomic, Slice,
                 [](const auto &N) { return N.is(OpClass::Atomic); });
    storeReaches(Feature::FeedsExchange, Values,
                 [](const auto &N) { return N.is(OpClass::Exchange); });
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
            return Adds && N.Op->IsFloat ? N.executions() : 0;
          }));
    store(Feature::ScalingOnPath, distances(Slice, IsOutput, shrinking));
    storeReaches(Feature::SpreadsByShared, Slice, [&](const auto &N) {
      return N.has(ptx::WritesMemory) && accessOf(N).Space == Space::Shared;
    });
    storeReaches(Feature::SpreadsByShuffle, Slice,
                 [](const auto &N) { return N.has(ptx::Collective); });
  }

  const Dataflow &Flow;
  const std::vector<Dataflow::Node> &Nodes;
  const std::vector<Access> &Accesses;
  const LoopInfo &Loops;
  /// Where a value flows as data; and that with all that it addresses.
  Graph Values, Slice;
  std::vector<FeatureRow> Rows;
};

} // namespace

FunctionFeatures FeatureAnalysis::run(Function &F,
                                      FunctionAnalysisManager &Analyses) {
  return Extractor(F, Analyses).run();
}

} // namespace sdc
