// Each instruction of interest is replaced by a branch to its trampoline:
//
//   fast:  guard its access; count += 1
//          if any lane's count is the chosen one, go to slow
//          the instruction; fall into the next trampoline, or branch back
//   slow:  the instruction; wait for it; corrupt its result; branch back
//
// A stretch of straight code also has a copy without those tests, which a warp
// takes unless one of its counts is about to reach the chosen one.
//
// All our branches are taken by the whole warp or by none of it. ptxas leaves
// out reconvergence wherever it knows that a warp is together.
#include "injector/sass/sm90/Trampolines.h"

#include "injector/sass/sm90/Guards.h"
#include "injector/sass/sm90/Lending.h"
#include "injector/sass/sm90/Prologue.h"
#include "injector/sass/sm90/Registers.h"
#include "injector/sass/sm90/Steering.h"
#include "injector/sass/sm90/Stretches.h"
#include "injector/sass/sm90/Usage.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace sdc::sass::sm90 {
namespace {

class Patcher {
public:
  Patcher(const ptx::Cubin &Binary, const ptx::Cubin::Symbol &Kernel,
          Listing Given, const PatchRequest &Request)
      : Binary(Binary), Kernel(Kernel), Instructions(std::move(Given)),
        Request(Request),
        Added(Instructions.size() * Bytes, Request.ControlAddress),
        Out(Added.Out),
        OwnStack(Binary.valueOf(ptx::Cubin::Attribute::MinStackSize, Kernel)),
        Lent(Added,
             Binary.valueOf(ptx::Cubin::Attribute::RegisterCount, Kernel),
             OwnStack, Request.ThreadsPerBlock),
        Allowed(Request.Allowed) {}

  Expected<PatchedKernel> run() {
    SDC_CHECK(survey());
    SDC_CHECK(
        chooseRegisters(Instructions, AllEffects, OwnStack, Used, Added, Lent)
            .moveInto(Ours));
    addGuardRoutines();
    Epilogue = Out.here();
    Lent.take();
    addEpilogue(Added, Request);
    Code Padding(0);
    Padding.drain();
    PatchedKernel Result{
        {}, Lent.registers(), Padding.words().front(), Lent.stackBytes()};
    // The test would save nothing where our registers are only lent.
    const std::vector<unsigned> Stretches =
        Ours.Borrows || Lent.isNeeded()
            ? std::vector<unsigned>(Instructions.size())
            : stretchesOf(Instructions, AllEffects);
    std::vector<std::pair<size_t, uint32_t>> Shortcuts;
    bool FallsIn = false, InCollective = false;
    for (const auto [I, Does] : zip(Instructions, AllEffects)) {
      // Nothing may come between the instructions of a collective operation.
      if (InCollective) {
        Result.Text.push_back(I.Bits);
        Out.append(I.Bits);
        InCollective = I.Name != "ENDCOLLECTIVE";
        continue;
      }
      InCollective = I.has("COLLECTIVE");
      if (!InCollective && !needsTrampoline(I, Does)) {
        if (std::exchange(FallsIn, false))
          Out.branch(I.Offset);
        Result.Text.push_back(Word(I.Bits).clearReuse());
        continue;
      }
      Code Slot(I.Offset);
      Slot.branch(Out.here());
      Result.Text.push_back(Slot.words().front());
      const unsigned Window = Ours.Windows[I.Offset / Bytes];
      Added.useRegistersFrom(Window);
      if (I.Offset == 0) {
        Lent.open();
        addPrologue(Added, Request, Used.HasBarrier);
        Lent.giveBack();
      }
      if (const unsigned Length = Stretches[I.Offset / Bytes])
        Shortcuts.emplace_back(I.Offset / Bytes, branchUnlessHitWithin(Length));
      addFastPath(I, Does, GuardsOf.at(Window));
      FallsIn = true;
    }
    Out.exit();
    for (const auto &[Index, Branch] : Shortcuts) {
      Out.retarget(Branch, Out.here());
      addStretch(Index, Stretches[Index]);
    }
    for (const auto &[Index, Branch] : SlowPaths) {
      Out.retarget(Branch, Out.here());
      Added.useRegistersFrom(Ours.Windows[Index]);
      addSlowPath(Instructions[Index], AllEffects[Index]);
    }
    append_range(Result.Text, Out.words());
    return Result;
  }

private:
  Error survey() {
    if (any_of(Binary.Relocations, [&](const ptx::Cubin::Relocation &R) {
          return R.Section == Kernel.Section;
        }))
      return fail("its code is linked from separately compiled parts");
    SDC_CHECK(effectsOf(Instructions).moveInto(AllEffects));
    for (const auto [I, Does] : zip(Instructions, AllEffects)) {
      if (I.InHandler)
        continue;
      I.Bits = Lent.awaitable(I.Bits, Does);
      // Stands for the exchange that follows, which can have no trampoline.
      Does.IsUntargetable |= I.has("COLLECTIVE");
      if (Request.Defective)
        keepTargetOf(Request.Defective->In, I, Does);
      const size_t Index = I.Offset / Bytes;
      if ((I.has("ABS") && (I.Name != "CALL" || !firstRegister(I))) ||
          (I.Name == "BAR" && firstRegister(I) &&
           (Index < 3 ||
            !barrierOperands(Instructions, Instructions[Index - 3]))))
        return fail("cannot guard `" + I.Text + "`");
    }
    return Error::success();
  }

  /// Each window of registers has its own.
  void addGuardRoutines() {
    if (Lent.isNeeded())
      Allowed.StackBytes = std::min(Allowed.StackBytes, OwnStack);
    for (const unsigned Window : Ours.Windows) {
      Added.useRegistersFrom(Window);
      GuardsOf.try_emplace(Window, Added, Binary, Kernel, Instructions,
                           Allowed);
    }
  }

  /// Parts of a warp that wait for all of it in different places never wake.
  /// Any two barriers of the block count as one place. 0 for no such place.
  uint32_t waitingPlace(const Instruction &I) const {
    if (!Used.HasWarpSync || I.Guard.Number != PT.Number)
      return 0;
    return isWarpSync(I) ? I.Offset : I.Name == "BAR" && !I.has("ARV");
  }

  bool needsTrampoline(const Instruction &I, const Effects &Does) const {
    // A replay stops at the handler's first instruction. So does a defect that
    // may have spoilt its arguments.
    if (I.InHandler)
      return !Instructions[I.Offset / Bytes - 1].InHandler &&
             (!Request.Defective || Request.Defective->In == Unit::Integer);
    if (I.Guard.bits() == (!PT).bits())
      return I.Offset == 0;
    return I.Offset == 0 || !Does.Destinations.empty() ||
           !Does.Accesses.empty() || Does.IsUntargetable || mayLoop(I) ||
           waitingPlace(I) || (I.Name == "EXIT" && !Request.Defective) ||
           I.Name == "BPT" || I.has("ABS") ||
           (I.Name == "WARPSYNC" && firstRegister(I));
  }

  void borrowScratch() {
    if (!Ours.Borrows)
      return;
    Out.drain();
    Out.savePredicate(Added.Saved, Added.Scratch);
  }

  void returnScratch() {
    if (Ours.Borrows)
      Out.restorePredicate(Added.Scratch, Added.Saved);
  }

  /// A predicate that holds in the lanes that execute I. It may be Scratch.
  Pred guardOf(const Instruction &I) {
    if (I.GuardIsUniform)
      Out.fromUniformPredicate(Added.Scratch, I.Guard.Number);
    else if (I.Guard.Number == Added.Scratch.Number)
      returnScratch();
    else
      return I.Guard;
    return {Added.Scratch.Number, I.Guard.Negated};
  }

  void addGuards(const Instruction &I, const Effects &Does, Guards &Tests) {
    const std::optional<Reg> Operand = steeringRegister(I);
    const auto Barrier = barrierOperands(Instructions, I);
    if (Does.Accesses.empty() && !Operand && !Barrier && I.Name != "BPT")
      return;
    Out.move(Added.Flag, uint32_t{I.Name == "BPT"});
    for (const Access &A : Does.Accesses)
      Tests.testAccess(A, /*MarksPages=*/!Request.Defective);
    if (Barrier)
      Tests.testBarrier(Barrier->first, Barrier->second);
    if (Operand && I.Name == "RET")
      Tests.testReturn(*Operand);
    else if (Operand && (I.Name == "BRX" || I.has("REL")))
      Tests.testIndexedBranch(I, *Operand);
    else if (Operand && I.Name == "CALL")
      Tests.testAbsoluteCall(*Operand);
    else if (Operand)
      Tests.testLaneMask(*Operand);
    Out.compare(Added.Scratch, Added.Flag, Compare::Differs, 0U, guardOf(I));
    Added.stop(&Events::Crashed, I.Offset, Added.Scratch);
  }

  static bool isUniform(const Effects &Does) {
    return all_of(Does.Destinations, std::mem_fn(&Destination::isUniform));
  }

  void addCounting(const Instruction &I, const Effects &Does) {
    Pred Counts;
    if (isUniform(Does)) {
      // It runs once for the warp, so only the lowest lane counts it.
      Out.ballot(Added.Temp);
      Out.logic(Added.Temp, Added.Temp, Added.LowerLanes, RZ, LutA & LutB);
      Out.compare(Added.Scratch, Added.Temp, Compare::Equal, 0U, guardOf(I));
      Counts = Added.Scratch;
    } else {
      Counts = guardOf(I);
    }
    if (!binary_search(Request.Spared, I.Offset))
      Out.when(Counts).add(Added.Count, Added.Count, 1U);
  }

  void branchIfHit(const Instruction &I) {
    Out.compare(Added.Scratch, Added.Count, Compare::Equal, Added.Victim);
    Out.voteAny(Added.Scratch, Added.Scratch);
    SlowPaths.emplace_back(I.Offset / Bytes, Out.when(Added.Scratch).branch());
  }

  uint32_t branchUnlessHitWithin(unsigned Targets) {
    Out.multiplyAdd(Added.Temp, Added.Count, ~0U, Added.Victim);
    Out.compare(Added.Scratch, Added.Temp, Compare::AtMost, Targets);
    Out.voteAny(Added.Scratch, Added.Scratch);
    return Out.when(!Added.Scratch).branch();
  }

  /// Our code reads I's operands before I does, and may take longer to get
  /// them than ptxas allowed for.
  void awaitOperands(const Instruction &I, const Effects &Does) {
    if (!Does.Accesses.empty() || Does.Destinations.empty() ||
        I.Guard.Number != PT.Number)
      Out.pause(Word(I.Bits).waits());
  }

  void addStretch(size_t First, unsigned Length) {
    unsigned InEveryLane = 0;
    for (size_t Index = First; Index < First + Length; ++Index) {
      const Instruction &I = Instructions[Index];
      const Effects &Does = AllEffects[Index];
      awaitOperands(I, Does);
      addGuards(I, Does, GuardsOf.at(Ours.Windows[Index]));
      if (I.Guard.Number == PT.Number && !isUniform(Does))
        InEveryLane += !binary_search(Request.Spared, I.Offset);
      else if (!Does.Destinations.empty())
        addCounting(I, Does);
      appendMoved(I);
    }
    Out.add(Added.Count, Added.Count, InEveryLane);
    Out.branch((First + Length) * Bytes);
  }

  void addFastPath(const Instruction &I, const Effects &Does, Guards &Tests) {
    Lent.take();
    if (I.InHandler)
      return Added.stop(&Events::Detected, I.Offset);
    awaitOperands(I, Does);
    borrowScratch();
    addGuards(I, Does, Tests);
    if (mayLoop(I)) {
      Out.add(Added.Rounds, Added.Rounds, 1U);
      Out.add(Added.Temp, Added.Rounds, Request.Defective ? RZ : Added.Count);
      Out.compare(Added.Scratch, Added.Temp, Compare::Greater, 0U, PT, true);
      Added.stop(&Events::Hung, I.Offset, Added.Scratch);
    }
    if (const uint32_t Place = waitingPlace(I)) {
      Out.move(Added.Temp, Added.WaitingAt);
      Out.compare(Added.Scratch, Added.Temp, Compare::Differs, 0U);
      Out.compare(Added.Scratch, Added.Temp, Compare::Differs, Place,
                  Added.Scratch);
      Added.stop(&Events::Hung, I.Offset, Added.Scratch);
      Out.setUniform(Added.WaitingAt, Place);
    }
    if (Does.IsUntargetable)
      Out.when(guardOf(I)).add(Added.Untargeted, Added.Untargeted, 1U);
    if (!Does.Destinations.empty()) {
      addCounting(I, Does);
      branchIfHit(I);
    }
    returnScratch();
    Lent.giveBack();
    if (I.Name == "EXIT") {
      // A branch has its guard, and its second predicate, in the same fields.
      const uint32_t Branch = Out.branch(Epilogue);
      Out.at(Branch)
          .set(12, 4, I.Guard.bits())
          .set(87, 4, Word(I.Bits).get(87, 4));
    } else if (I.Name == "CALL" && I.has("ABS")) {
      Out.drain();
    } else if (I.Name != "BPT") {
      appendMoved(I);
    }
    if (waitingPlace(I))
      Out.setUniform(Added.WaitingAt, 0);
  }

  Word &appendMoved(const Instruction &I) {
    const int64_t Shift = int64_t{I.Offset} - Out.here();
    Word &Moved = Out.append(I.Bits).clearReuse().allowWait();
    if (isRelative(I))
      Moved.setDistance(Word(I.Bits).distance() + Shift);
    return Moved;
  }

  void corrupt(const Destination &D) {
    const Reg Keep = Added.Temp + 1, Value = Added.Pair,
              Flip = Added.Temp + (D.isPredicate() ? 3 : 2);
    const Pred P = Added.Scratch, Own{D.Number};
    const bool IsBorrowed =
        D.Kind == Destination::Predicate && D.Number == P.Number;
    if (D.Kind == Destination::Register) {
      Out.move(Value, Reg{D.Number});
    } else if (D.Kind == Destination::Uniform) {
      Out.move(Value, UniformReg{D.Number});
    } else {
      if (D.isUniform())
        Out.fromUniformPredicate(P, D.Number);
      else if (IsBorrowed)
        returnScratch();
      Out.select(Value, RZ, 1U, !(D.isUniform() ? P : Own));
    }

    Out.add(Value + 1, Added.Temp, -D.FirstPick);
    Out.compare(P, Value + 1, Compare::Less, D.Picks);
    Out.compare(P, Added.Flag, Compare::Differs, 0U, P);
    if (D.isUniform())
      Out.voteAny(P, P);
    Out.when(P).logic(Value, Value, Keep, Flip, (LutA & LutB) ^ LutC);

    if (D.Kind == Destination::Register) {
      Out.move({D.Number}, Value);
    } else if (D.Kind == Destination::Predicate) {
      Out.compare(Own, Value, Compare::Differs, 0U);
      if (IsBorrowed)
        borrowScratch();
    } else {
      Out.drain();
      Out.toUniform(D.isPredicate() ? Added.UniformTemp : UniformReg{D.Number},
                    Value);
      if (D.isPredicate())
        Out.toUniformPredicate(D.Number, Added.UniformTemp);
    }
  }

  void addSlowPath(const Instruction &I, const Effects &Does) {
    const Reg T = Added.Temp;
    const Pred P = Added.Scratch;
    Added.record(&Events::Fired, I.Offset);
    Out.drain();
    if (Request.Defective) {
      Out.move(T, 0U);
      Out.move(T + 1, ~0U);
      Out.move(T + 2, Request.Defective->Flip);
    } else {
      Out.load(T, 4, Added.Descriptor, T, offsetof(Fault, Pick));
      Out.drain();
    }
    // Flag marks the lanes that are hit.
    Out.compare(P, T, Compare::Greater, WholeWarpBit - 1, guardOf(I));
    Out.select(Added.Flag, RZ, 1U, !P);
    Out.compare(P, Added.Count, Compare::Equal, Added.Victim);
    Out.when(P).move(Added.Flag, 1U);
    if (Request.Defective)
      Out.when(P).add(Added.Victim, Added.Victim, Request.Defective->Period);
    else
      Out.when(P).move(Added.Victim, ~0U);
    Out.logic(T, T, PickRange - 1, RZ, LutA & LutB);
    returnScratch();
    Lent.giveBack();
    // A load may lean on the scoreboard of a later one, which we do not run.
    Word &Moved = appendMoved(I).setStall(15);
    if (Does.IsSlow && !Moved.hasWriteBarrier())
      Moved.setWriteBarrier(0);
    // A tensor instruction has no scoreboard, and takes over 30 cycles.
    for (int Wait = 0; Wait < 3; ++Wait)
      Out.drain();
    Lent.take();
    borrowScratch();
    for (const Destination &D : Does.Destinations)
      corrupt(D);
    returnScratch();
    Lent.giveBack();
    Out.drain();
    Out.branch(I.Offset + Bytes);
  }

  const ptx::Cubin &Binary;
  const ptx::Cubin::Symbol &Kernel;
  Listing Instructions;
  const PatchRequest &Request;
  AppendedCode Added;
  Code &Out;
  const uint32_t OwnStack;
  Lending Lent;
  Bounds Allowed;
  RegisterChoice Ours;
  /// By window.
  std::map<unsigned, Guards> GuardsOf;
  std::vector<Effects> AllEffects;
  const Usage Used{Instructions};
  /// Every exit comes here.
  uint32_t Epilogue = 0;
  /// Each target's index, and the branch that leads to its slow path.
  std::vector<std::pair<size_t, uint32_t>> SlowPaths;
};

} // namespace

Expected<PatchedKernel>
Sm90::addTrampolines(const ptx::Cubin &Binary, const ptx::Cubin::Symbol &Kernel,
                     const Listing &Instructions,
                     const PatchRequest &Request) const {
  return Patcher(Binary, Kernel, Instructions, Request).run();
}

} // namespace sdc::sass::sm90
