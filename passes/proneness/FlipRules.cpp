#include "passes/proneness/FlipRules.h"

#include "passes/proneness/Magnitudes.h"

#include <cmath>

using namespace llvm;
using sdc::ptx::Modifier;
using sdc::ptx::OpClass;
using sdc::ptx::Opcode;
using sdc::ptx::Role;
using sdc::ptx::Space;

namespace sdc::flips {

using Node = Dataflow::Node;

static constexpr Chances Crash{0, 1};

Bits Bits::build(int Width, function_ref<Chances(int)> Each, float Shrinking) {
  Bits Result{{}, Shrinking};
  for (int Bit = 0; Bit < Width; ++Bit)
    Result.Of.push_back(Each(Bit));
  return Result;
}

Chances Bits::mean(int From, int To) const {
  Chances Sum;
  for (int Bit = From; Bit < To; ++Bit)
    Sum = Sum + at(Bit) * (1.0F / (To - From));
  return Sum;
}

Bits Bits::forLanes(float Share) const {
  Bits Result = *this;
  for (Chances &Bit : Result.Of)
    Bit.Output = std::min(Bit.Output * Share / std::max(Lanes, 1e-6F), 1.0F);
  Result.Lanes = Share;
  return Result;
}

int entriesOf(const Node &N) {
  Type *Result = N.I->getType();
  if (Result->isStructTy())
    Result = Result->getStructElementType(0);
  return Result->isIntegerTy()
             ? std::max<int>(Result->getIntegerBitWidth(), PredicateEntries)
             : 0;
}

static int mantissaOf(int Width) {
  return Width == 64 ? 52 : Width == 32 ? 23 : 10;
}

static Bits evenly(int Width, Chances Each) {
  return Bits::build(Width, [&](int) { return Each; });
}

static Bits unchanged(int Width, const Bits &Out) {
  return Bits::build(
      Width, [&](int Bit) { return Out.at(Bit); }, Out.Shrinking);
}

static Chances between(const Bits &Out, float Place) {
  const int Below = std::floor(Place);
  return Out.at(Below).mixed(Out.at(Below + 1), Place - Below);
}

/// Earlier holds the counts of all nodes before N.
static float candidatesIn(const Node &N, ArrayRef<float> Earlier,
                          float SeldomWins) {
  if (!N.Op)
    return 1;
  if (N.IsConstant || N.Op->Memory == Space::Param)
    return SeldomWins;
  float Sum = 0;
  for (const Dataflow::Edge &Input : N.Inputs)
    Sum += Earlier[Input.Node];
  if (N.is(OpClass::MinMax))
    return Sum + (N.Inputs.size() < 2) * SeldomWins;
  const bool Copies = N.is(OpClass::Move) || N.is(OpClass::Exchange) ||
                      (N.is(OpClass::Add) && Sum == SeldomWins);
  return Copies && !N.Inputs.empty() ? Earlier[N.Inputs.front().Node] : 1;
}

Facts::Facts(const Dataflow &Flow, ArrayRef<Access> Accesses,
             ArrayRef<float> Magnitudes, const PostDominatorTree &Joins,
             const Rules &Rule)
    : Rule(Rule), Flow(Flow), Accesses(Accesses), Magnitudes(Magnitudes),
      Ways(armsOf(Flow, Joins)) {
  constexpr unsigned Furthest = 128;
  std::map<std::pair<unsigned, std::string>, unsigned> LastStore;
  for (const auto [Index, N] : enumerate(Flow.Nodes)) {
    IsFloat.push_back(holdsFloat(Flow, N));
    Candidates.push_back(candidatesIn(N, Candidates, Rule.ConstantWins));
    const auto Base = N.addressInput();
    if (!Base || !N.is(OpClass::Store) || !Accesses[Index].isScratch())
      continue;
    std::string Offset;
    for (const ptx::Token &Word : drop_begin(N.Op->Syntax.Operands[0], 2))
      Offset += Word.Text;
    const unsigned Earlier = std::exchange(LastStore[{*Base, Offset}], Index);
    if (Earlier && Index - Earlier < Furthest)
      Overwritten[Earlier] = Index;
  }
}

/// What becomes of a result that is another plausible value altogether.
Chances Trace::replaced(unsigned Index) const {
  const Bits &Out = Values[Index];
  const int Top = Out.width() == PredicateEntries ? PredicateEntries
                  : IsFloat[Index] ? mantissaOf(Out.width()) + 1
                                   : std::max<int>(Magnitudes[Index], 1);
  return Out.mean(std::max(Top - 3, 0), Top);
}

const Bits *Trace::reloadOf(unsigned Store) const {
  const Bits *Best = nullptr;
  const uint64_t Bases = Accesses[Store].Bases;
  for (unsigned Load = Store + 1, End = Overwritten.lookup(Store); Load < End;
       ++Load)
    if (Flow.Nodes[Load].has(ptx::ReadsMemory) && Accesses[Load].isScratch() &&
        Accesses[Load].Bases == Bases &&
        (!Best || Values[Load].mean().Output > Best->mean().Output))
      Best = &Values[Load];
  const auto Any = Reloaded.find(Bases);
  return !Best && Accesses[Store].isScratch() && Any != Reloaded.end()
             ? &Any->second
             : Best;
}

/// That the output differs if a thread leaves out Way, or takes it as an extra.
/// Nobody reads what a thread beyond a bound puts into shared memory.
float Trace::effectOf(const BranchArm &Way, bool IsBeyond) const {
  float Most = 0;
  for (const auto [Index, Chance] : Way.Effects) {
    float Matters = 1;
    if (Flow.Nodes[Index].isPhi())
      Matters = std::min(Rule.PhiMatters * replaced(Index).Output, 1.0F);
    else if (const Bits *Again = reloadOf(Index))
      Matters =
          std::max(Again->mean(16, 24).silent(), Again->mean(3, 6).silent()) *
          (IsBeyond && !Way.Loops ? Rule.BeyondMatters : 1);
    Most = std::max(Most, Chance * Matters);
  }
  return Most;
}

Bits Trace::throughBranch(unsigned From, unsigned User) const {
  const Node &Test = Flow.Nodes[From], &Branch = Flow.Nodes[User];
  const auto Found = Ways.find(User);
  if (Found == Ways.end() || entriesOf(Test) != PredicateEntries)
    return evenly(entriesOf(Test), {0, 0.5F, 0.5F});
  const auto &Both = Found->second;
  // Where lanes store to one address, the lowest wins.
  const bool PicksFirstLane = Test.testsEquality() &&
                              Flow.constantOperand(Test, 2) == 0.0 &&
                              Branch.RarestWay < 0.1 && !Branch.EndsLoop;
  Bits Result = Bits::build(PredicateEntries, [&](int WasTrue) {
    const BranchArm &Left = Both[!WasTrue], &Entered = Both[WasTrue];
    const float Symptom = Entered.IsFatal
                              ? 1
                              : Entered.Accesses * Rule.WrongWayStrays,
                Extra = effectOf(Entered, !Test.testsEquality()) *
                        (PicksFirstLane ? Rule.FirstLaneMatters
                                        : Rule.ExtraWayMatters);
    return Chances{0, Symptom,
                   (1 - Symptom) * std::max(effectOf(Left, false), Extra),
                   static_cast<float>(Left.First <= Left.Last)};
  });
  Result.Where = {
      static_cast<float>(User),
      {{User + 0.25F, std::max(Both[0].Last, Both[1].Last) + 0.75F}}};
  return Result;
}

Bits Trace::throughAddress(unsigned User, int Width) const {
  const Node &N = Flow.Nodes[User];
  const int Words = std::max<int>(N.Op->Results, 1),
            Aligned = Log2_32(std::max(Words * N.Op->Bits / 8, 1U));
  const float Range =
      Accesses[User].isScratch() || N.Op->Memory == Space::Constant
          ? Rule.ScratchBits
          : Rule.GlobalBits;
  Chances Wrong = N.has(ptx::WritesMemory) ? Chances{Rule.StrayStoreMatters}
                                           : replaced(User);
  Wrong.Diverts = 0;
  return Bits::build(Width, [&](int Bit) {
    return Crash.mixed(
        Wrong,
        Bit < Aligned
            ? 0
            : std::clamp(0.5F + (Range - Bit) / Rule.RangeSpread, 0.0F, 1.0F));
  });
}

Bits Trace::throughStore(unsigned From, unsigned User, int Width) const {
  if (const Bits *Again = reloadOf(User); Again && Again->width() == Width)
    return unchanged(Width, *Again);
  if (!OnlyLarge || !IsFloat[From])
    return evenly(Width, {1});
  return Bits::build(Width, [&](int Bit) {
    return Chances{
        std::clamp((Bit - mantissaOf(Width) + 7) / 4.0F, 0.0F, 1.0F)};
  });
}

Bits Trace::throughComparison(unsigned From, unsigned User, int Width) const {
  const Node &N = Flow.Nodes[User];
  const Bits &Out = Values[User];
  if (IsFloat[From] || Out.width() != PredicateEntries)
    return Bits::build(Width, [&](int Bit) {
      return Chances{Out.at(0).mixed(Out.at(1), N.Holds).silent()} *
             std::min(std::exp2(Bit - mantissaOf(Width) - 1.0F),
                      Rule.FloatTestTips);
    });
  // A value from before a loop meets the test in every round.
  const bool Steers = Flow.steersLoopExit(N);
  const float Rounds =
      std::pow(std::max(N.Executions / Flow.Nodes[From].Executions, 1.0),
               Steers ? 1 : Rule.RoundsPower);
  const auto Share = [&](bool Result) {
    return std::min<float>(Rounds * (Result ? N.Holds : 1 - N.Holds), 1);
  };
  const auto Loses = [&](bool Result) {
    return Out.at(Result) * Share(Result);
  };
  const float Bound =
      std::max({operandMagnitude(Flow, N, 1, Magnitudes),
                operandMagnitude(Flow, N, 2, Magnitudes), 0.0F});
  if (const bool Equal = N.Op->Tests == ptx::Relation::Equal; N.testsEquality())
    return Bits::build(Width, [&](int Bit) {
      // A counter that must hit its end exactly runs past it.
      if (Steers)
        return Crash.mixed(Out.at(!Equal), Bit < 5 ? Rule.CounterReturns : 0);
      return Loses(Equal) +
             Loses(!Equal) * (Bit <= Bound + 1 ? std::exp2(-Bound) : 0);
    });
  // The result while From is the lower operand. Most flips make it higher.
  const bool Low = is_contained({ptx::Relation::Less, ptx::Relation::AtMost},
                                N.Op->Tests) ==
                   (Flow.producerOfOperand(N, 1) == From),
             Signed =
                 N.Op->hasAny({Modifier::S16, Modifier::S32, Modifier::S64});
  return Bits::build(Width, [&](int Bit) {
    if (const float Crosses = std::exp2(Bit - Bound + Rule.NearBound);
        Crosses < 1)
      return Loses(Low).mixed(Loses(!Low), Rule.CrossesDown) * Crosses;
    const bool Lost = Low != (Signed && Bit == Width - 1);
    // A loop that is told to go on does so for very long.
    return Steers && Out.at(Lost).Diverts == 0
               ? Loses(Lost).mixed(Crash, Share(Lost))
               : Loses(Lost);
  });
}

Bits Trace::throughLogic(unsigned From, unsigned User) const {
  const Node &N = Flow.Nodes[User];
  const Bits &Out = Values[User];
  if (N.is(Opcode::Not))
    return Bits::build(PredicateEntries,
                       [&](int WasTrue) { return Out.at(!WasTrue); });
  if (!N.is(Opcode::And) && !N.is(Opcode::Or))
    return evenly(PredicateEntries, Out.mean());
  // A flip passes while the other operand leaves the result open.
  const bool Open = N.is(Opcode::And);
  const auto Share = [&](unsigned Index) -> float {
    return Open ? Flow.Nodes[Index].Holds : 1 - Flow.Nodes[Index].Holds;
  };
  float Other = 1;
  for (const Dataflow::Edge &Input : N.Inputs)
    if (Input.Node != From)
      Other = Share(Input.Node);
  return Bits::build(PredicateEntries, [&](int WasTrue) {
    constexpr float Prior = 1e-3F;
    const bool WasOpen = WasTrue == Open;
    const float Together = WasOpen ? Share(User) : Other - Share(User),
                Own = WasOpen ? Share(From) : 1 - Share(From);
    return Out.at(WasTrue) *
           std::clamp((Together + Prior * Other) / (Own + Prior), 0.0F, 1.0F);
  });
}

/// By how many places a flipped bit of From moves up in the result.
float Trace::placesMoved(unsigned From, unsigned User) const {
  const Node &N = Flow.Nodes[User];
  const bool First = Flow.producerOfOperand(N, 1) == From,
             Factor = (N.is(OpClass::Multiply) || N.is(OpClass::MultiplyAdd)) &&
                      (First || Flow.producerOfOperand(N, 2) == From);
  const float Other = operandMagnitude(Flow, N, First ? 2 : 1, Magnitudes);
  if (IsFloat[From] && IsFloat[User]) {
    if (!N.is(OpClass::Tensor) && !N.is(OpClass::Add) &&
        !N.is(OpClass::MultiplyAdd))
      return 0;
    const float Term = Factor                     ? Magnitudes[From] + Other
                       : isZero(Magnitudes[From]) ? -6
                                                  : Magnitudes[From];
    return std::min(Term - Magnitudes[User], 0.0F);
  }
  if (N.is(Opcode::Shl) || N.is(Opcode::Shr))
    return Flow.constantOperand(N, 2).value_or(2) *
           (N.is(Opcode::Shl) ? 1 : -1);
  return Factor ? std::max(Other, 0.0F) : N.is(Opcode::Div) ? -Other : 0;
}

float Trace::chanceToWin(unsigned From, unsigned User) const {
  return Flow.Nodes[User].is(OpClass::MinMax)
             ? std::min(Candidates[From] / Candidates[User], 1.0F)
             : 1;
}

Bits Trace::throughFloats(unsigned From, unsigned User, int Width) const {
  const Bits &Out = Values[User];
  const int Own = mantissaOf(Width), Result = mantissaOf(Out.width());
  const float Moved = placesMoved(From, User), Wins = chanceToWin(From, User);
  // For a relative error of 2^Size. Even one below the last place may tip the
  // rounding.
  const auto Error = [&](float Size) {
    const float To = Size + Moved + Result;
    return between(Out, std::clamp<float>(To, 0, Result + 1)) *
           std::exp2(std::min(To, 0.0F));
  };
  // From 2 upwards, the top bit of the exponent is set and the next ones clear.
  const float Big = 1 / (1 + std::exp2((1 - Magnitudes[From]) / 2));
  const auto Through = [&](int Bit) {
    if (Bit == Width - 1)
      return Moved == 0 ? Out.at(Out.width() - 1) : Error(1);
    if (Bit <= Own)
      return Error(Bit - Own);
    // A flip in the exponent makes the value vanish, or grow.
    const float Growth = std::exp2(Bit - Own);
    return Error(0).mixed(
        Growth + Moved > 4
            ? Out.at(std::min(Result + Bit - Own, Out.width() - 2))
            : Error(Growth),
        Bit == Width - 2 ? 1 - Big
        : Bit - Own < 2  ? 0.5F
                         : Big);
  };
  return Bits::build(
      Width,
      [&](int Bit) {
        // A large error can make a loser win.
        return Through(Bit) *
               std::lerp(Wins, 1.0F, Bit >= Own - 2 ? Rule.LoserWins : 0) *
               Rule.SurvivesStep;
      },
      Out.Shrinking - Moved);
}

Bits Trace::throughIntegers(unsigned From, unsigned User, int Width) const {
  const Node &N = Flow.Nodes[User];
  const Bits &Out = Values[User];
  if (N.is(Opcode::Rem) ||
      (N.is(OpClass::Shift) && Flow.producerOfOperand(N, 2) == From))
    return evenly(Width, replaced(User));
  const auto Mask =
      N.is(Opcode::And) ? Flow.constantOperand(N, 2) : std::nullopt;
  const float Moved = placesMoved(From, User), Wins = chanceToWin(From, User);
  const auto Through = [&](int Bit) {
    if (Mask)
      return Out.at(Bit) *
             (static_cast<int64_t>(std::clamp(*Mask, -0x1p62, 0x1p62)) >>
                  std::min(Bit, 63) &
              1);
    if (N.is(Opcode::And))
      return Out.at(Bit) * Rule.SurvivesAnd;
    if (!N.is(OpClass::MinMax) || Bit <= Magnitudes[User] + 1)
      return between(Out, Bit + Moved) * Wins;
    // A huge operand always wins, or always loses.
    const bool IsSign = Bit == Width - 1 && N.has(Modifier::S32);
    return (replaced(User) * Wins)
        .mixed(Out.at(Bit),
               N.is(Opcode::Max) != IsSign ? Rule.HugeWins : Rule.HugeLoses);
  };
  return Bits::build(Width, Through, Out.Shrinking);
}

/// `exp` splits its argument by such a pair, and undoes a wrong split.
static bool splitsArgument(const Dataflow &Flow, const Node &N) {
  const ptx::Operation *Next =
      N.Users.size() == 1 ? Flow.Nodes[N.Users.front().Node].Op : nullptr;
  return Next && Next->has(Modifier::Rm);
}

Bits Trace::throughUser(unsigned From, const Dataflow::Edge &User) const {
  const Node &N = Flow.Nodes[User.Node];
  const Bits &Out = Values[User.Node];
  const int Width = entriesOf(Flow.Nodes[From]);
  if (N.isBranch())
    return throughBranch(From, User.Node);
  if (N.isPhi() || User.Role == Role::Previous)
    return unchanged(Width, Out);
  if (User.Role == Role::Handle)
    return evenly(Width, Crash);
  if (User.Role == Role::Address)
    return throughAddress(User.Node, Width);
  if (N.has(ptx::WritesMemory) || !N.Op->Results)
    return throughStore(From, User.Node, Width);
  if (Width == PredicateEntries && entriesOf(N) != PredicateEntries)
    return evenly(Width, replaced(User.Node));
  if (N.is(OpClass::Move) || N.is(OpClass::Exchange))
    return unchanged(Width, Out);
  if (Width == PredicateEntries)
    return throughLogic(From, User.Node);
  if (N.is(OpClass::Compare))
    return throughComparison(From, User.Node, Width);
  const bool Floats = IsFloat[From];
  // A texture's coordinates have only a few bits behind the point.
  if (N.is(OpClass::Texture) && Floats)
    return Bits::build(Width, [&](int Bit) {
      return replaced(User.Node) * (Bit > mantissaOf(Width) - 12);
    });
  if (N.is(Opcode::Cvt) && N.has(Modifier::Sat) && Floats &&
      Out.width() == Width)
    return Bits::build(Width, [&](int Bit) {
      return Out.at(Bit) * (splitsArgument(Flow, N) ? Rule.SurvivesSplit
                                                    : Rule.SurvivesSaturation);
    });
  // Rounding to a whole number drops what lies behind the point.
  if (Floats && IsFloat[User.Node] &&
      (N.has(Modifier::Rni) || N.has(Modifier::Rzi) || N.has(Modifier::Rmi) ||
       N.has(Modifier::Rpi)))
    return Bits::build(Width, [&](int Bit) {
      return replaced(User.Node) *
             std::min(std::exp2(Bit - mantissaOf(Width) + Magnitudes[From]),
                      1.0F);
    });
  if (Floats && IsFloat[User.Node])
    return throughFloats(From, User.Node, Width);
  if (N.is(OpClass::Convert) && Floats != IsFloat[User.Node])
    return Bits::build(Width, [&](int Bit) {
      return Out.at(Floats ? Bit - mantissaOf(Width) +
                                 std::max<int>(Magnitudes[User.Node], 1)
                           : mantissaOf(Out.width()));
    });
  return throughIntegers(From, User.Node, Width);
}

Bits Trace::through(unsigned From, const Dataflow::Edge &User) const {
  const Node &N = Flow.Nodes[User.Node];
  Bits Via = throughUser(From, User);
  if (!N.isBranch())
    Via.Where = User.Role == Role::Value
                    ? Values[User.Node].Where
                    : Places{static_cast<float>(User.Node)};
  Via.Lanes = Values[User.Node].Lanes;
  if (User.Role == Role::Value && (N.is(Opcode::Redux) || N.is(Opcode::Vote)))
    return Via.forLanes(1);
  if (!N.is(Opcode::Shfl) || Flow.producerOfOperand(N, 1) != From ||
      (!N.has(Modifier::Down) && !N.has(Modifier::Bfly)))
    return Via;
  // Each step of a warp's reduction halves the lanes whose values matter.
  const auto Clamp = static_cast<int>(
      std::clamp(Flow.constantOperand(N, 3).value_or(0), 0.0, 0x1p16));
  const float HalfOfGroup = (32 - (Clamp >> 8 & 31)) / 2.0F,
              Lanes = std::clamp<float>(Flow.constantOperand(N, 2).value_or(0) /
                                            HalfOfGroup,
                                        Via.Lanes, 1);
  return Via.forLanes(Lanes);
}

} // namespace sdc::flips
