#include "passes/Survival.h"

#include "passes/Magnitudes.h"

#include <cmath>
#include <map>

using namespace llvm;
using sdc::ptx::OpClass;
using sdc::ptx::Role;
using sdc::ptx::Space;

namespace sdc {
namespace {

struct Chances {
  float Output = 0, Symptom = 0, Skip = 0;

  Chances operator*(float Factor) const {
    return {Output * Factor, Symptom * Factor, Skip * Factor};
  }
  Chances operator+(const Chances &More) const {
    return {Output + More.Output, Symptom + More.Symptom, Skip + More.Skip};
  }
};

/// The chances for each bit of a value.
struct Bits {
  SmallVector<Chances, 1> Of;
  float Shrinking = 32;
  /// The share of lanes whose value is used, which Of already allows for.
  float Lanes = 1;

  int width() const { return Of.size(); }
  Chances at(int Bit) const {
    return Bit >= 0 && Bit < width() ? Of[Bit] : Chances();
  }
  Chances mean(int From, int To) const {
    Chances Sum;
    for (int Bit = From; Bit < To; ++Bit)
      Sum = Sum + at(Bit) * (1.0F / (To - From));
    return Sum;
  }
};

using Node = Dataflow::Node;

class Tracer {
public:
  Tracer(const Dataflow &Flow, ArrayRef<Access> Accesses,
         ArrayRef<float> Magnitudes, bool OnlyLarge)
      : Flow(Flow), Accesses(Accesses), Magnitudes(Magnitudes),
        OnlyLarge(OnlyLarge), Values(Flow.Nodes.size()) {
    for (const Node &N : Flow.Nodes)
      IsFloat.push_back(holdsFloat(Flow, N));
  }

  std::vector<Fate> run() {
    // Each sweep follows an error once more around a loop, or through memory.
    for (int Sweep = 0; Sweep < 3; ++Sweep)
      for (unsigned Index = Flow.Nodes.size(); Index--;)
        update(Index);
    std::vector<Fate> Fates;
    for (const Bits &Value : Values) {
      const Chances Mean = Value.mean(0, Value.width());
      Fates.push_back({Mean.Output, Mean.Symptom, Mean.Skip, Value.Shrinking});
    }
    return Fates;
  }

private:
  static int widthOf(const Node &N) {
    Type *Result = N.I->getType();
    if (Result->isStructTy())
      Result = Result->getStructElementType(0);
    return Result->isIntegerTy() ? Result->getIntegerBitWidth() : 0;
  }
  static int mantissaOf(int Width) {
    return Width == 64 ? 52 : Width == 32 ? 23 : 10;
  }

  /// Users run in turn, and a symptom or a skip forestalls those after it.
  void update(unsigned Index) {
    const Node &N = Flow.Nodes[Index];
    const int Width = widthOf(N);
    Bits New{SmallVector<Chances, 1>(Width)};
    New.Lanes = N.Users.empty();
    for (const bool NextRound : {false, true})
      for (const Dataflow::Edge &User : N.Users) {
        if ((User.Node <= Index) != NextRound)
          continue;
        Bits Via = through(Index, User, Width);
        gatherLanes(Index, User.Node, Via);
        const Node &To = Flow.Nodes[User.Node];
        const float Runs = To.isPhi() || To.LoopDepth < N.LoopDepth
                               ? 1
                               : std::min(To.Executions / N.Executions, 1.0);
        New.Lanes = std::max(New.Lanes, Runs * Via.Lanes);
        New.Shrinking = std::min(New.Shrinking, Via.Shrinking);
        for (const auto [Sum, Its] : zip(New.Of, Via.Of)) {
          const float Stopped = Sum.Symptom + Sum.Skip,
                      Stops = Runs * (Its.Symptom + Its.Skip),
                      More = std::max(Stops - Stopped, 0.0F) /
                             std::max(Stops, 1e-6F) * Runs;
          Sum.Symptom += More * Its.Symptom;
          Sum.Skip += More * Its.Skip;
          Sum.Output = std::min(std::max(Sum.Output, Runs * Its.Output),
                                1 - Sum.Symptom - Sum.Skip);
        }
      }
    if (N.has(ptx::ReadsMemory) && Accesses[Index].isScratch() && Width) {
      Bits &Best = Reloaded[Accesses[Index].Bases];
      if (Best.Of.empty() ||
          New.mean(0, Width).Output > Best.mean(0, Best.width()).Output)
        Best = New;
    }
    Values[Index] = std::move(New);
  }

  /// Each step of a warp's reduction halves the lanes whose values matter.
  void gatherLanes(unsigned From, unsigned User, Bits &Via) const {
    const Node &N = Flow.Nodes[User];
    Via.Lanes = Values[User].Lanes;
    if (!N.named("shfl") || Flow.producerOfOperand(N, 1) != From ||
        (!N.Op->Syntax.has(".down") && !N.Op->Syntax.has(".bfly")))
      return;
    const float Lanes = std::clamp<float>(
        Flow.constantOperand(N, 2).value_or(0) / 16, Via.Lanes, 1);
    for (Chances &Bit : Via.Of)
      Bit.Output =
          std::min(Bit.Output * Lanes / std::max(Via.Lanes, 1e-6F), 1.0F);
    Via.Lanes = Lanes;
  }

  Chances throughBranch(unsigned Condition, const Node &Branch) const {
    const float Rare = Branch.RarestWay;
    if (!Branch.EndsLoop)
      return {0, 0, std::lerp(0.1F, 1.0F, std::min(Rare * 1.5F, 1.0F))};
    // After its last round, a loop that tests for equality never ends.
    return Flow.Nodes[Condition].testsEquality() ? Chances{0, Rare, 1 - Rare}
                                                 : Chances{0, 0, 1};
  }

  static Bits build(int Width, function_ref<Chances(int)> Each,
                    float Shrinking = 0) {
    Bits Result{{}, Shrinking};
    for (int Bit = 0; Bit < Width; ++Bit)
      Result.Of.push_back(Each(Bit));
    return Result;
  }

  /// What becomes of a result that is another plausible value altogether.
  Chances replaced(unsigned Index) const {
    const Bits &Out = Values[Index];
    const int Top = Out.width() == 1 ? 1
                    : IsFloat[Index] ? mantissaOf(Out.width()) + 1
                                     : std::max<int>(Magnitudes[Index], 1);
    return Out.mean(std::max(Top - 3, 0), Top);
  }

  const Bits *reloadOf(unsigned Store) const {
    const auto Found = Reloaded.find(Accesses[Store].Bases);
    return Accesses[Store].isScratch() && Found != Reloaded.end()
               ? &Found->second
               : nullptr;
  }

  /// Campaigns use small inputs, so few bits of an address stay in range.
  Bits throughAddress(unsigned User, int Width) const {
    const Node &N = Flow.Nodes[User];
    const int Words = std::max<int>(N.Op->Results, 1),
              Aligned = Log2_32(std::max(Words * N.Op->Bits / 8, 1U)),
              Range =
                  Accesses[User].isScratch() || N.Op->Memory == Space::Constant
                      ? 10
                      : 16;
    const Chances Wrong =
        N.has(ptx::WritesMemory) ? Chances{1} : replaced(User);
    return build(Width, [&](int Bit) {
      const float Inside =
          Bit < Aligned ? 0 : std::clamp((Range + 1.5F - Bit) / 3, 0.0F, 1.0F);
      return Wrong * Inside + Chances{0, 1 - Inside};
    });
  }

  Bits throughComparison(unsigned From, unsigned User, int Width) const {
    const Node &N = Flow.Nodes[User];
    const Chances Flipped = Values[User].at(0);
    if (IsFloat[From])
      return build(Width, [&](int Bit) {
        return Chances{Flipped.Output + Flipped.Skip} *
               std::min(std::exp2(Bit - mantissaOf(Width) - 1.0F), 0.3F);
      });
    // A counter that must hit its end exactly runs past it.
    if (N.testsEquality())
      return build(Width, [&](int Bit) {
        return !Flow.steersLoopExit(N)
                   ? Chances{Flipped.Output + Flipped.Skip} * 0.2F
               : Bit < 5 ? Chances{0.5F, 0.5F}
                         : Chances{0, 1};
      });
    const float Bound = std::max(operandMagnitude(Flow, N, 1, Magnitudes),
                                 operandMagnitude(Flow, N, 2, Magnitudes));
    const bool IsLimit = Flow.producerOfOperand(N, 2) == From;
    const bool Signed = N.Op->Syntax.has(".s32") || N.Op->Syntax.has(".s64");
    return build(Width, [&](int Bit) {
      const float Beyond = std::min(std::exp2(Bit - Bound - 1), 1.0F);
      // Only a lower limit, or a higher index, changes the answer.
      if (IsLimit != (Signed && Bit == Width - 1))
        return IsLimit && Flow.steersLoopExit(N) ? Chances{0, Beyond}
                                                 : Flipped * (0.1F * Beyond);
      return Flipped * Beyond;
    });
  }

  /// By how many places a flipped bit of From moves up in the result.
  float placesMoved(unsigned From, unsigned User) const {
    const Node &N = Flow.Nodes[User];
    const auto Size = [&](unsigned Operand) {
      return operandMagnitude(Flow, N, Operand, Magnitudes);
    };
    const bool First = Flow.producerOfOperand(N, 1) == From,
               Factor =
                   (N.is(OpClass::Multiply) || N.is(OpClass::MultiplyAdd)) &&
                   (First || Flow.producerOfOperand(N, 2) == From);
    const float Other = Size(First ? 2 : 1);
    if (IsFloat[From] && IsFloat[User]) {
      if (N.is(OpClass::Tensor) || N.is(OpClass::Add) ||
          N.is(OpClass::MultiplyAdd))
        return std::min(
            Magnitudes[From] + (Factor ? Other : 0) - Magnitudes[User], 1.0F);
      return 0;
    }
    if (N.named("shl") || N.named("shr"))
      return Flow.constantOperand(N, 2).value_or(2) * (N.named("shl") ? 1 : -1);
    return Factor ? std::max(Other, 0.0F) : N.named("div") ? -Other : 0;
  }

  Bits throughArithmetic(unsigned From, unsigned User, int Width) const {
    const Node &N = Flow.Nodes[User];
    const Bits &Out = Values[User];
    const float Moved = placesMoved(From, User);
    const bool HasLiteral =
        Flow.constantOperand(N, 1) || Flow.constantOperand(N, 2);
    const float Passes = N.is(OpClass::Select)   ? (HasLiteral ? 0.9F : 0.8F)
                         : N.is(OpClass::MinMax) ? (HasLiteral ? 0.9F : 0.55F)
                                                 : 1;
    const int Own = mantissaOf(Width), Its = mantissaOf(Out.width());
    if (IsFloat[From] && IsFloat[User])
      return build(
          Width,
          [&](int Bit) {
            // Half of the flips of a high exponent bit make the value huge.
            if (OnlyLarge && Bit > Own + 2 && Bit < Width - 1)
              return (Out.at(Out.width() - 2) * 0.8F +
                      Out.at(std::min<int>(Its + std::lround(Moved), Its)) *
                          0.2F) *
                     Passes;
            // Even an error below the last place may tip the rounding.
            const float To = std::min(Bit - Own, 2) + Moved + Its +
                             (Bit > Own + 2 && Bit < Width - 1 ? 8 : 0);
            return Out.at(std::clamp<int>(std::lround(To), 0, Its)) *
                   (Passes * 0.99F * std::exp2(std::min(To, 0.0F)));
          },
          Out.Shrinking + std::max(-Moved, 0.0F));
    if (N.is(OpClass::Convert) && IsFloat[From] != IsFloat[User])
      return build(Width, [&](int Bit) {
        return IsFloat[User]
                   ? Out.at(Its)
                   : Out.at(Bit - Own + std::max<int>(Magnitudes[User], 1));
      });
    if (N.named("rem") ||
        (N.is(OpClass::Shift) && Flow.producerOfOperand(N, 2) == From))
      return build(Width, [&](int) { return replaced(User); });
    const auto Mask =
        N.named("and") ? Flow.constantOperand(N, 2) : std::nullopt;
    return build(
        Width,
        [&](int Bit) {
          if (Mask &&
              !(static_cast<int64_t>(std::clamp(*Mask, -0x1p62, 0x1p62)) >>
                    Bit &
                1))
            return Chances();
          return Out.at(Bit + std::lround(Moved)) * Passes;
        },
        Out.Shrinking);
  }

  Bits through(unsigned From, const Dataflow::Edge &User, int Width) const {
    const Node &N = Flow.Nodes[User.Node];
    const auto Evenly = [&](Chances Each) {
      return build(Width, [&](int) { return Each; });
    };
    const auto Into = [&](const Bits &Out) {
      return build(Width, [&](int Bit) { return Out.at(Bit); }, Out.Shrinking);
    };
    if (N.isBranch())
      return Evenly(throughBranch(From, N));
    if (N.isPhi() || User.Role == Role::Previous)
      return Into(Values[User.Node]);
    if (User.Role == Role::Handle)
      return Evenly({0, 1});
    if (User.Role == Role::Address)
      return throughAddress(User.Node, Width);
    if (N.has(ptx::WritesMemory) || !N.Op->Results) {
      const Bits *Again = reloadOf(User.Node);
      if (Again && Again->width() == Width)
        return Into(*Again);
      if (!OnlyLarge || !IsFloat[From])
        return Evenly({1});
      return build(Width, [&](int Bit) {
        return Chances{
            std::clamp((Bit - mantissaOf(Width) + 9) / 4.0F, 0.0F, 1.0F)};
      });
    }
    if (N.is(OpClass::Compare) && Width > 1)
      return throughComparison(From, User.Node, Width);
    if (Width == 1 && widthOf(N) > 1)
      return Evenly(replaced(User.Node));
    if (N.is(OpClass::Move) || N.is(OpClass::Exchange))
      return Into(Values[User.Node]);
    return throughArithmetic(From, User.Node, Width);
  }

  const Dataflow &Flow;
  ArrayRef<Access> Accesses;
  ArrayRef<float> Magnitudes;
  /// An output counts only if it is wrong by about a hundredth.
  bool OnlyLarge;
  std::vector<bool> IsFloat;
  std::vector<Bits> Values;
  /// By Access::Bases: the load from shared or local memory that passes on
  /// most.
  std::map<uint64_t, Bits> Reloaded;
};

} // namespace

std::vector<Fate> fatesOf(const Dataflow &Flow, ArrayRef<Access> Accesses,
                          ArrayRef<float> Magnitudes) {
  std::vector<Fate> Fates = Tracer(Flow, Accesses, Magnitudes, false).run();
  for (const auto [Any, Large] :
       zip(Fates, Tracer(Flow, Accesses, Magnitudes, true).run()))
    Any.LargeShare = std::min((Large.Output + Large.Skip + 0.01F) /
                                  (Any.Output + Any.Skip + 0.01F),
                              1.0F);
  return Fates;
}

} // namespace sdc
