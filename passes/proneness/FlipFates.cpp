#include "passes/proneness/FlipFates.h"

#include "passes/proneness/FlipRules.h"
#include "passes/proneness/Magnitudes.h"

#include <cmath>

using namespace llvm;
using sdc::ptx::Modifier;
using sdc::ptx::OpClass;
using sdc::ptx::Opcode;

namespace sdc::flips {
namespace {

/// More of them add little, and would make the work quadratic.
constexpr size_t MostGuards = 8;

/// One user of a value.
struct Reader {
  Bits Via;
  /// That it reads a given result.
  float Runs;
  /// It is one of several ways onward, of which a result takes only one.
  bool IsExclusive;

  bool leavesOut(const Reader &Other) const {
    return this != &Other && any_of(Via.Where.LeftOut, [&](auto Span) {
             return Span.first <= Other.Via.Where.Symptom &&
                    Other.Via.Where.Symptom <= Span.second;
           });
  }
};

/// Combines the chances that several readers give.
class Either {
public:
  void add(const Reader &R, float Chance) {
    Likeliest = std::max(Likeliest, Chance);
    (R.IsExclusive ? Exclusive : Overlapping) += R.Runs * Chance;
    if (!R.IsExclusive)
      Most = std::max(Most, R.Runs * Chance);
  }
  /// Readers that may all run mostly agree, so they add up only in part.
  float sum(float Part) const {
    return std::min(std::lerp(Most, Overlapping, Part) + Exclusive, Likeliest);
  }
  float largest() const {
    return std::max(Most, std::min(Exclusive, Likeliest));
  }

private:
  float Likeliest = 0, Exclusive = 0, Overlapping = 0, Most = 0;
};

class Tracer {
public:
  Tracer(const Facts &Known, bool OnlyLarge)
      : Flow(Known.Flow), Rule(Known.Rule), Found(Known, OnlyLarge) {
    DenseMap<const BasicBlock *, unsigned> LastOf;
    for (const auto [Index, N] : enumerate(Flow.Nodes))
      LastOf[N.I->getParent()] = Index;
    for (const auto [Index, N] : enumerate(Flow.Nodes))
      if (const auto *Phi = dyn_cast<PHINode>(N.I))
        for (const auto [V, From] : zip(Phi->incoming_values(), Phi->blocks()))
          if (const auto Producer = Flow.producerOf(V)) {
            Arrival &A = Arrivals[{*Producer, Index}];
            A.Runs += Flow.Runs.lookup(From) *
                      Flow.chanceOfEdge(*From, *Phi->getParent());
            A.After = std::max(LastOf.lookup(From), *Producer);
          }
  }

  std::vector<Fate> run() {
    // The first sweep knows nothing of a loop's next round, so it takes every
    // result for the last round's.
    for (const bool IsFirst : {true, false})
      for (unsigned Index = Flow.Nodes.size(); Index--;)
        update(Index, readersOf(Index, IsFirst));
    std::vector<Fate> Fates;
    for (const auto [N, Value] : zip(Flow.Nodes, Found.Values)) {
      const Chances Mean = inMachineCode(N, Value);
      const int Width = Value.width(), Quarter = std::max(Width / 4, 1);
      Fates.push_back({Mean.Output, Mean.Symptom, Mean.Skip, Value.Shrinking, 1,
                       Value.mean(0, Quarter).silent(),
                       Value.mean(Width - Quarter, Width).silent(),
                       Mean.Diverts, Value.Lanes});
    }
    return Fates;
  }

private:
  /// How a value gets to a phi.
  struct Arrival {
    double Runs = 0;
    unsigned After = 0;
  };

  /// Faults hit N's machine code, which may compute more or less than Value.
  Chances inMachineCode(const Dataflow::Node &N, const Bits &Value) const {
    if (Value.width() == PredicateEntries)
      return Value.at(0).mixed(Value.at(1), N.Holds);
    if (!N.Op)
      return Value.mean();
    // With its result unused, an atomic has only the move of its constant.
    if (N.is(Opcode::Atom) && N.Users.empty() &&
        Flow.constantOperand(N, 2).value_or(0) != 0)
      return {1};
    // Integers are divided by way of a reciprocal. Some of its flips are
    // corrected, and the others leave a result that is a little or far off.
    if (N.is(OpClass::Divide) && !N.Op->IsFloat)
      return Value.mean(0, Value.width() / 4)
                 .mixed(Value.mean(Value.width() / 4, Value.width()),
                        N.is(Opcode::Rem) ? Rule.RemainderStrays
                                          : Rule.QuotientStrays) *
             Rule.InDivision;
    // Widening makes only the upper word.
    if (N.is(Opcode::Cvt) && !N.Op->IsFloat && Value.width() == 64)
      return Value.mean(32, 64);
    // Later steps correct earlier ones, and others only look for special cases.
    if (N.Op->IsFloat && !N.has(Modifier::Ftz) &&
        (N.is(OpClass::Divide) || N.is(OpClass::Transcendental)))
      return Value.mean() *
             (N.has(Modifier::Approx) ? Rule.InApproximation : Rule.InPrecise);
    // In `exp`, such a sum stands for the saturating step before it too.
    if (N.is(Opcode::Fma) && N.has(Modifier::Rm))
      return Value.mean() * Rule.InSplit;
    return Value.mean() *
           (N.IsConstant && !N.Op->Symbol.empty() ? Rule.InAddress : 1);
  }

  SmallVector<Reader> readersOf(unsigned Index, bool IsFirstSweep) const {
    const Dataflow::Node &N = Flow.Nodes[Index];
    SmallVector<Reader> Readers;
    unsigned Previous = ~0U;
    for (const Dataflow::Edge &User : N.Users) {
      const Dataflow::Node &To = Flow.Nodes[User.Node];
      if (std::exchange(Previous, User.Node) == User.Node && To.isPhi())
        continue;
      const Arrival A = To.isPhi() ? Arrivals.lookup({Index, User.Node})
                                   : Arrival{To.Executions};
      const float Reads = A.Runs / N.Executions;
      Reader &R = Readers.emplace_back(
          Found.through(Index, User), std::min(Reads, 1.0F),
          To.isPhi() || To.LoopDepth < N.LoopDepth);
      // What few lanes compute and as few use, the same lanes mostly do.
      if (const float Share = A.Runs / To.Executions;
          To.isPhi() && User.Node > Index && Share < 0.3 &&
          R.Via.Lanes >= Share / 2 && R.Via.Lanes < 0.3)
        R.Via = R.Via.forLanes(1);
      if (R.IsExclusive && IsFirstSweep)
        R.Runs = 1;
      if (User.Node <= Index)
        R.Via.Where = {A.After + 0.5F};
      if (const auto Choice = Flow.producerOfOperand(To, 3);
          To.is(OpClass::Select) && Choice && *Choice != Index) {
        const double First = Flow.Nodes[*Choice].Holds;
        R.Runs *= Flow.producerOfOperand(To, 1) == Index ? First : 1 - First;
        R.IsExclusive = true;
      }
      // Each further use is a further chance to tip a rounding.
      if (Found.IsFloat[Index] && !To.isPhi() && Reads > 1)
        for (Chances &Bit : R.Via.Of)
          Bit.Output = 1 - std::pow(1 - std::min(Bit.Output, 1.0F),
                                    std::pow(Reads, Rule.UsesPower));
    }
    return Readers;
  }

  /// A symptom hides all else, unless a guard keeps the thread away from it.
  Chances merge(ArrayRef<Reader> Readers, ArrayRef<const Reader *> Guards,
                int Bit) const {
    Chances Sum;
    Either Symptom, Silent;
    for (const Reader &R : Readers) {
      const Chances ByReader = R.Via.at(Bit);
      float Spared = 0;
      for (const Reader *G : Guards)
        if (ByReader.Symptom > 0 && G->leavesOut(R))
          Spared = std::max(Spared,
                            std::min(G->Runs / std::max(R.Runs, 1e-6F), 1.0F) *
                                G->Via.at(Bit).Diverts);
      Symptom.add(R, ByReader.Symptom *
                         std::max(1 - Rule.GuardSpares * Spared, 0.0F));
      Silent.add(
          R, std::min(ByReader.silent() / std::max(1 - ByReader.Symptom, 0.02F),
                      1.0F));
      Sum.Diverts = std::max(Sum.Diverts, R.Runs * ByReader.Diverts);
      Sum.Skip = std::max(Sum.Skip, R.Runs * ByReader.Skip);
    }
    Sum.Symptom = std::min(Symptom.largest(), 1.0F);
    const float Rest = Silent.sum(Rule.ReadersAdd) * (1 - Sum.Symptom);
    Sum.Skip = std::min(Sum.Skip, Rest);
    Sum.Output = Rest - Sum.Skip;
    return Sum;
  }

  void update(unsigned Index, ArrayRef<Reader> Readers) {
    const Dataflow::Node &N = Flow.Nodes[Index];
    Bits New{.Lanes = static_cast<float>(Readers.empty())};
    SmallVector<const Reader *> Guards;
    float Symptom = 0;
    for (const Reader &R : Readers) {
      New.Lanes =
          std::max(New.Lanes, (R.IsExclusive ? 1 : R.Runs) * R.Via.Lanes);
      New.Shrinking = std::min(New.Shrinking, R.Via.Shrinking);
      const Chances Mean = R.Via.mean() * R.Runs;
      if (Mean.Symptom > (Symptom > 0 ? Symptom + 0.1F : 0)) {
        Symptom = Mean.Symptom;
        New.Where.Symptom = R.Via.Where.Symptom;
      }
      if (Mean.Diverts <= 0.01F || Guards.size() == MostGuards)
        continue;
      Guards.push_back(&R);
      for (const auto &Span : R.Via.Where.LeftOut)
        if (New.Where.LeftOut.size() < MostGuards &&
            !is_contained(New.Where.LeftOut, Span))
          New.Where.LeftOut.push_back(Span);
    }
    // A flip makes a zero tiny, unless it is of the top bit of the exponent.
    const bool IsZero =
        Found.IsFloat[Index] && !N.isPhi() && isZero(Found.Magnitudes[Index]);
    for (int Bit = 0, Width = entriesOf(N); Bit < Width; ++Bit)
      New.Of.push_back(
          IsZero && Bit != Width - 2 ? Chances() : merge(Readers, Guards, Bit));
    if (const Access &Touched = Found.Accesses[Index];
        N.has(ptx::ReadsMemory) && Touched.isScratch() && New.width()) {
      Bits &Best = Found.Reloaded[Touched.Bases];
      if (Best.Of.empty() || New.mean().Output > Best.mean().Output)
        Best = New;
    }
    Found.Values[Index] = std::move(New);
  }

  const Dataflow &Flow;
  const Rules &Rule;
  Trace Found;
  /// By the value and the phi.
  DenseMap<std::pair<unsigned, unsigned>, Arrival> Arrivals;
};

} // namespace
} // namespace sdc::flips

std::vector<sdc::Fate> sdc::fatesOf(const Dataflow &Flow,
                                    ArrayRef<Access> Accesses,
                                    ArrayRef<float> Magnitudes,
                                    const PostDominatorTree &Joins,
                                    const Rules &Rule, bool WithLargeShare) {
  const flips::Facts Known(Flow, Accesses, Magnitudes, Joins, Rule);
  std::vector<Fate> Fates = flips::Tracer(Known, false).run();
  if (!WithLargeShare)
    return Fates;
  for (const auto [Any, Large] : zip(Fates, flips::Tracer(Known, true).run()))
    Any.LargeShare = std::min((Large.Output + Large.Skip + 0.01F) /
                                  (Any.Output + Any.Skip + 0.01F),
                              1.0F);
  return Fates;
}
