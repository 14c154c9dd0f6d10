#include "injector/sass/sm90/Prologue.h"

namespace sdc::sass::sm90 {

/// Leaves the thread's number in its block in Temp + 1, in the grid in Temp.
static void numberThread(AppendedCode &Added, const PatchRequest &Request) {
  Code &Out = Added.Out;
  const Reg Number = Added.Temp, InBlock = Added.Temp + 1,
            Size = Added.Temp + 2, Index = Added.Temp + 3;
  const auto Flatten = [&](Reg To, Special Which, unsigned SizeAt) {
    Out.move(To, 0U);
    for (const unsigned Axis : {2, 1, 0}) {
      Out.loadConstant(Size, 0, SizeAt + 4 * Axis);
      Out.readSpecial(Index, Which, Axis);
      Out.drain();
      Out.multiplyAdd(To, To, Size, Index);
    }
  };
  Flatten(Number, Special::BlockX, GridSizeAt);
  Flatten(InBlock, Special::ThreadX, BlockSizeAt);
  Out.multiplyAdd(Number, Number, Request.ThreadsPerBlock, InBlock);
}

// These two find the thread's number in Flag, and set Victim and Rounds.
static void aimFault(AppendedCode &Added) {
  Code &Out = Added.Out;
  const Reg T = Added.Temp;
  Out.load(T, 4, Added.Descriptor, Added.Pair, offsetof(Fault, Thread));
  Out.drain();
  Out.compare(Added.Scratch, T, Compare::Equal, Added.Flag);
  Out.select(Added.Victim, T + 1, ~0U, Added.Scratch);
  Out.multiplyAdd(Added.Rounds, T + 2, ~0U, RZ);
}

/// Each thread of each launch starts somewhere else in the defect's period.
static void aimDefect(AppendedCode &Added, const Defect &Planted) {
  Code &Out = Added.Out;
  constexpr uint32_t MostRounds = 1 << 24;
  const Reg T = Added.Temp;
  const Pred P = Added.Scratch;
  Out.loadConstant(T, 0, LaunchNumberAt);
  Out.readSpecial(T + 2, Special::Multiprocessor);
  Out.drain();
  Out.multiplyAdd(T, T, 0x6a09e667U, Added.Flag);
  Out.multiplyAdd(T, T, 0x9e3779b1U, RZ);
  Out.multiplyAddWide(T, T, Planted.Period, RZ);
  Out.add(T + 1, T + 1, 1U);
  Out.add(T + 3, Added.LowerLanes, 1U);
  Out.logic(T + 3, T + 3, Planted.Lanes, RZ, LutA & LutB);
  Out.compare(P, T + 3, Compare::Differs, 0U);
  Out.compare(P, T + 2, Compare::Equal, Planted.Multiprocessor, P);
  Out.select(Added.Victim, T + 1, ~0U, P);
  Out.move(Added.Rounds, -MostRounds);
}

/// A large grid has many such blocks, so they wait for memory only once.
static void dismissOtherBlocks(AppendedCode &Added) {
  Code &Out = Added.Out;
  const Reg Chosen = Added.Temp, Own = Added.Temp + 8;
  Added.pointAtControl(Added.Pair);
  Out.load(Chosen, 4, Added.Descriptor, Added.Pair, offsetof(Fault, Block));
  for (const unsigned Axis : {0, 1, 2})
    Out.readSpecial(Own + Axis, Special::BlockX, Axis);
  Out.drain();
  for (const unsigned Axis : {0, 1, 2})
    Out.logic(Own, Own + Axis, Chosen + Axis, Axis ? Own : RZ,
              (LutA ^ LutB) | LutC);
  Out.logic(Own, Own, Chosen + 3, RZ, LutA & LutB);
  Out.compare(Added.Scratch, Own, Compare::Differs, 0U);
  Out.when(Added.Scratch).exit();
}

/// Else a store that goes astray would leave the last trial's right value.
static void clearShared(AppendedCode &Added, const PatchRequest &Request) {
  Code &Out = Added.Out;
  const Reg Offset = Added.Temp, Address = Added.Temp + 2;
  Out.multiplyAdd(Offset, Added.Temp + 1, 4U, RZ);
  Out.readSpecial(Address, Special::RankInCluster);
  Out.drain();
  Out.multiplyAdd(Address, Address, SharedPerRank, Offset);
  for (uint32_t At = Request.ReservedShared;
       At + 4 <= Request.Allowed.SharedBytes;
       At += 4 * Request.ThreadsPerBlock) {
    Out.compare(Added.Scratch, Offset, Compare::Less,
                Request.Allowed.SharedBytes - At);
    Out.when(Added.Scratch).clearShared(Address, At);
  }
  Out.drain();
  Out.synchroniseBlock();
}

void addPrologue(AppendedCode &Added, const PatchRequest &Request,
                 bool ClearsShared) {
  Code &Out = Added.Out;
  const Reg T = Added.Temp;
  Out.loadUniform(Added.Descriptor, 2, 0, DescriptorAt);
  if (!Request.Defective)
    dismissOtherBlocks(Added);
  Out.readSpecial(Added.LowerLanes, Special::LowerLanes);
  numberThread(Added, Request);
  Out.move(Added.Flag, T);
  if (ClearsShared)
    clearShared(Added, Request);
  Added.pointAtControl(Added.Pair);
  if (Request.Allowed.Cooperative) {
    Out.loadConstant(T, 0, WorkspaceLowAt);
    Out.loadConstant(T + 1, 0, WorkspaceHighAt);
    Out.drain();
    Out.store(Added.Descriptor, Added.Pair, offsetof(Control, Workspace), T, 2);
    Out.drain();
  }
  if (Request.Defective)
    aimDefect(Added, *Request.Defective);
  else
    aimFault(Added);
  Out.move(Added.Count, 0U);
  Out.move(Added.Untargeted, 0U);
  Out.setUniform(Added.WaitingAt, 0);
}

void addEpilogue(AppendedCode &Added, const PatchRequest &Request) {
  Code &Out = Added.Out;
  const Reg T = Added.Temp;
  Added.pointAtControl(T);
  Out.load(Added.Pair, 2, Added.Descriptor, T, offsetof(Control, Counts));
  Out.load(Added.Flag, 1, Added.Descriptor, T, offsetof(Fault, Limit));
  Out.drain();
  Out.compare(Added.Scratch, Added.Pair + 1, Compare::Equal, 0U);
  Out.when(Added.Scratch).exit();
  numberThread(Added, Request);
  Out.multiplyAddWide(Added.Pair, T,
                      static_cast<uint32_t>(sizeof(ThreadCounts)), Added.Pair);
  Out.move(T, Added.Count);
  Out.add(T + 1, Added.Rounds, Added.Flag);
  Out.move(T + 2, Added.Untargeted);
  Out.store(Added.Descriptor, Added.Pair, 0, T, 4);
  Out.exit();
}

} // namespace sdc::sass::sm90
