#include "injector/sass/sm90/Guards.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace sdc::sass::sm90 {

Guards::Guards(AppendedCode &Added, const ptx::Cubin &Binary,
               const ptx::Cubin::Symbol &Kernel, const Listing &Instructions,
               const Bounds &Allowed)
    : Added(Added), Out(Added.Out), Allowed(Allowed), Low(Added.Temp),
      High(Added.Temp + 1), Work(Added.Temp + 2), Outside(Added.Temp + 3) {
  for (const ptx::Cubin::Section &S : Binary.Sections) {
    StringRef Name = S.Name;
    unsigned Bank = 0;
    if (Name.consume_front(".nv.constant") && !Name.consumeInteger(10, Bank) &&
        (Name.empty() || Name.drop_front() == Kernel.Name))
      BankBytes[Bank] = S.Size;
  }
  for (const ptx::Cubin::Relocation &R : Binary.Relocations)
    if (Binary.Sections[R.Section].Name == ".nv.constant4" &&
        Binary.Symbols[R.Symbol].Name == "vprintf")
      PrintfSlot = R.Offset;

  const auto AllowShared = [&] {
    allowWorkspace();
    Out.readSpecial(Work, Special::SharedWindow);
    Out.drain();
    Out.compare(Added.Scratch, High, Compare::Equal, Work);
    Out.compare(Added.Scratch, Low, Compare::Less,
                Allowed.ClusterBlocks * SharedPerRank, Added.Scratch);
    Out.logic(Work, Low, SharedPerRank - 1, RZ, LutA & LutB);
    Out.compare(Added.Scratch, Work, Compare::Less, Allowed.SharedBytes,
                Added.Scratch);
    Out.select(Outside, Outside, 0U, !Added.Scratch);
  };
  InGlobal = addRoutine(Allowed.Global, [&] { allowWorkspace(); });
  InGlobalOrShared = addRoutine(Allowed.Global, AllowShared);
  InAnySpace = addRoutine(Allowed.Global, [&] {
    AllowShared();
    // From here on, Low is the distance from the bottom of the stack.
    for (const unsigned Part : {LocalWindowAt, StackTopAt}) {
      Out.loadConstant(Work, 0, Part);
      Out.drain();
      Out.multiplyAdd(Low, Work, ~0U, Low);
    }
    Out.add(Low, Low, Allowed.StackBytes);
    Out.loadConstant(Work, 0, LocalWindowAt + 4);
    Out.drain();
    Out.compare(Added.Scratch, High, Compare::Equal, Work);
    Out.compare(Added.Scratch, Low, Compare::Less, Allowed.StackBytes,
                Added.Scratch);
    Out.select(Outside, Outside, 0U, !Added.Scratch);
  });
  IsTexture = addRoutine(Allowed.Textures);
  std::vector<Range> ReturnSites;
  for (const Instruction &I : Instructions)
    if (I.Name == "CALL" && I.has("REL"))
      ReturnSites.push_back({I.Offset + Bytes, 1});
  IsReturnSite = addRoutine(ReturnSites);
}

/// Straight-line code: a search that branched would split the warp for good.
uint32_t Guards::addRoutine(ArrayRef<Range> Ranges, function_ref<void()> More) {
  const uint32_t Start = Out.here();
  Out.move(Outside, 1U);
  for (const Range &R : Ranges)
    allow(R);
  if (More)
    More();
  flagBits(Outside, 1);
  Out.jumpTo(Added.Pair);
  return Start;
}

void Guards::allow(Range Part) {
  // In pieces that each have one upper word.
  constexpr uint64_t Piece = uint64_t{1} << 31;
  while (Part.Size) {
    const uint64_t Size = std::min(Part.Size, Piece - Part.Begin % Piece);
    Out.add(Work, Low, -Lo_32(Part.Begin));
    Out.compare(Added.Scratch, High, Compare::Equal, Hi_32(Part.Begin));
    Out.compare(Added.Scratch, Work, Compare::Less, Lo_32(Size), Added.Scratch);
    Out.select(Outside, Outside, 0U, !Added.Scratch);
    Part = {Part.Begin + Size, Part.Size - Size};
  }
}

/// The word on which grid.sync() counts lies in memory of the driver's.
void Guards::allowWorkspace() {
  if (!Allowed.Cooperative)
    return;
  Out.loadConstant(Work, 0, WorkspaceHighAt);
  Out.drain();
  Out.compare(Added.Scratch, High, Compare::Equal, Work);
  Out.loadConstant(Work, 0, WorkspaceLowAt);
  Out.drain();
  Out.add(Work, Work, 4U);
  Out.compare(Added.Scratch, Low, Compare::Equal, Work, Added.Scratch);
  Out.select(Outside, Outside, 0U, !Added.Scratch);
}

void Guards::call(uint32_t Routine) {
  Out.move(Added.Pair + 1, 0U);
  Out.move(Added.Pair, Out.here() + 2 * Bytes);
  Out.branch(Routine);
}

void Guards::flagBits(Reg Value, uint32_t Mask) {
  Out.logic(Added.Flag, Value, Mask, Added.Flag, (LutA & LutB) | LutC);
}

void Guards::flagUnlessBelow(Reg Value, uint32_t Limit) {
  Out.compare(Added.Scratch, Value, Compare::Less, Limit);
  Out.select(Added.Flag, Added.Flag, 1U, Added.Scratch);
}

void Guards::computeAddress(const Access &A) {
  const bool Wide = A.Where == Space::Global || A.Where == Space::Generic ||
                    A.Where == Space::Texture;
  const Pred Carry = Wide ? Added.Scratch : PT;
  Out.add(Low, A.Base, Lo_32(A.Offset), Carry);
  if (Wide)
    Out.addWithCarry(High, A.BaseIsPair ? A.Base + 1 : RZ, Hi_32(A.Offset),
                     Carry);
  if (A.Uniform.Number == URZ.Number)
    return;
  Out.add(Low, Low, A.Uniform, Carry);
  if (Wide)
    Out.addWithCarry(High, High, A.Uniform + 1, Carry);
}

/// Lanes that do not make the access mark a page too, which does no harm.
void Guards::markPage() {
  Added.pointAtControl(Added.Pair);
  Out.multiplyAddWide(Work, Low, Pages, RZ);
  Out.multiplyAddWide(Work, Work + 1, 4U, Added.Pair);
  Out.store(Added.Descriptor, Work, PageMapAt, RZ);
  Out.pause(1);
}

void Guards::testAccess(const Access &A, bool MarksPages) {
  computeAddress(A);
  if (MarksPages && A.Writes &&
      (A.Where == Space::Global || A.Where == Space::Generic))
    markPage();
  flagBits(Low, A.Size - 1);
  // What the device does with a corrupt descriptor is not documented.
  for (unsigned Half = 0; Half < 2 && A.Descriptor.Number != URZ.Number;
       ++Half) {
    Out.move(Work, A.Descriptor + Half);
    Out.logic(Added.Flag, Work, Added.Descriptor + Half, Added.Flag,
              (LutA ^ LutB) | LutC);
  }
  if (A.Only.Number != PT.Number && !Allowed.Global.empty()) {
    if (A.Only.Number == Added.Scratch.Number)
      Out.restorePredicate(Added.Scratch, Added.Saved);
    // A lane that reads nothing may hold any address.
    Out.when(!A.Only).move(Low, Lo_32(Allowed.Global.front().Begin));
    Out.when(!A.Only).move(High, Hi_32(Allowed.Global.front().Begin));
  }
  switch (A.Where) {
  case Space::Global:
    return call(InGlobal);
  case Space::Generic:
    return call(A.IsAtomic ? InGlobalOrShared : InAnySpace);
  case Space::Texture:
    return call(IsTexture);
  case Space::Shared:
    if (Allowed.ClusterBlocks > 1) {
      Out.readSpecial(Work, Special::RankInCluster);
      Out.drain();
      Out.multiplyAdd(Low, Work, -SharedPerRank, Low);
    }
    return flagUnlessBelow(Low, Allowed.SharedBytes);
  case Space::Constant:
    return flagUnlessBelow(Low, BankBytes[A.Bank]);
  case Space::Local:
    Out.loadConstant(Work, 0, StackTopAt);
    Out.drain();
    Out.multiplyAdd(Low, Work, ~0U, Low);
    Out.add(Low, Low, Allowed.StackBytes);
    return flagUnlessBelow(Low, Allowed.StackBytes);
  }
}

void Guards::testReturn(Reg Address) {
  Out.move(Low, Address);
  Out.move(High, Address + 1);
  call(IsReturnSite);
}

void Guards::testIndexedBranch(const Instruction &I, Reg Target) {
  computeAddress({.Where = Space::Global,
                  .Base = Target,
                  .BaseIsPair = true,
                  .Offset = I.Offset + Bytes + Word(I.Bits).distance()});
  Out.move(Outside, 1U);
  for (const uint32_t Offset : I.Targets)
    allow({Offset, 1});
  flagBits(Outside, 1);
}

void Guards::testAbsoluteCall(Reg Callee) {
  if (!PrintfSlot)
    return Out.move(Added.Flag, 1U);
  for (const unsigned Half : {0, 1}) {
    Out.loadConstant(Work, 4, *PrintfSlot + 4 * Half);
    Out.drain();
    Out.logic(Added.Flag, Work, Callee + Half, Added.Flag,
              (LutA ^ LutB) | LutC);
  }
}

void Guards::testBarrier(Reg Count, Reg Number) {
  flagBits(Count, 0xffff);
  flagBits(Number, 0xf);
}

void Guards::testLaneMask(Reg Mask) {
  Out.ballot(Low);
  Out.matchAny(High, Mask);
  Out.drain();
  Out.logic(Work, Mask, Low, High, LutA & LutB & ~LutC);
  flagBits(Work, ~0U);
  Out.add(Work, Added.LowerLanes, 1U);
  Out.logic(Added.Flag, Work, Mask, Added.Flag, (LutA & ~LutB) | LutC);
}

} // namespace sdc::sass::sm90
