#include "passes/schemes/rehearsal/Comparing.h"

#include "passes/schemes/rehearsal/CueText.h"
#include "runtime/Score.h"

using namespace llvm;

namespace sdc {

// A block whose runs wrote the same is right, unless both ran where a repair
// has been needed before, or a fault has let some of it into a repair.
static constexpr StringLiteral Comparing = R"(
	.reg .pred %is, %voted, %unsure, %repaired, %allReal, %allDry;
	.reg .b32 %block, %blocks, %flags, %n, %m, %at, %last, %found, %line, %why,
		%ofReal, %ofDry, %dry<4>, %real<4>, %more<4>, %most<4>, %bx, %by, %bz;
	.reg .b64 %scores, %score, %text, %box;
	mov.u32 %block, %ctaid.x; mov.u32 %n, %ntid.x; mov.u32 %m, %tid.x;
	mad.lo.u32 %block, %block, %n, %m;
	ld.param.b32 %blocks, [cue.Blocks]; ld.param.b32 %flags, [cue.Flags];
	and.b32 %n, %flags, WasDisturbed; setp.ne.u32 %is, %n, 0;
	setp.ge.or.u32 %is, %block, %blocks, %is; @%is ret;
	ld.param.b64 %scores, [cue.Scores]; ld.param.b64 %box, [cue.Box];
	mad.wide.u32 %score, %block, 16, %scores;
	ld.global.v4.b32 {%dry0, %dry1, %dry2, %dry3}, [%score];
	mad.wide.u32 %score, %blocks, 16, %score;
	ld.global.v4.b32 {%real0, %real1, %real2, %real3}, [%score];
	and.b32 %dry3, %dry3, 0xffff;
	mov.u32 %why, NoEvidence; mov.pred %repaired, 0; mov.pred %unsure, 0;
	setp.ne.u32 %is, %dry0, %real0; setp.ne.or.u32 %is, %dry1, %real1, %is;
	@%is bra DIFFERS;
	and.b32 %n, %flags, Repairs; setp.eq.u32 %is, %n, 0; @%is ret;
	mad.wide.u32 %score, %blocks, 32, %score; ld.global.b32 %n, [%score+12];
	setp.ne.u32 %is, %n, 0; @%is bra WRONG;
	setp.ne.u32 %is, %dry3, %real3; @%is ret;
	ld.volatile.global.b32 %n, [box.Culprit];
	setp.ne.u32 %is, %n, %real3; @%is ret;
	bra WRONG;
DIFFERS:)";

// One whose runs read different things is inconclusive. Otherwise the vote
// decides: with the real run and from elsewhere, the result is right after all;
// with neither run, it does not repeat. A vote from the real run's own
// multiprocessor leaves it open too, except in a job that would go on.
static constexpr StringLiteral Voting = R"(
	and.b32 %n, %flags, FixedAddresses; setp.eq.u32 %is, %n, 0;
	setp.eq.or.u32 %is, %dry1, %real1, %is;
	and.b32 %n, %flags, MayReadOwn; setp.ne.and.u32 %is, %n, 0, %is;
	setp.ne.and.u32 %unsure, %dry2, %real2, %is;
	and.b32 %n, %flags, Votes; setp.eq.u32 %is, %n, 0; @%is bra SURVEY;
	mad.wide.u32 %score, %blocks, 16, %score;
	ld.global.v4.b32 {%more0, %more1, %more2, %more3}, [%score];
	and.b32 %more3, %more3, 0xffff;
	setp.ne.u32 %is, %more3, %real3; setp.eq.or.u32 %is, %dry3, %real3, %is;
	setp.eq.and.u32 %is, %more0, %real0, %is;
	setp.eq.and.u32 %is, %more1, %real1, %is; @%is ret;
	setp.ne.u32 %is, %more0, %dry0; setp.ne.or.u32 %is, %more1, %dry1, %is;
	or.pred %unsure, %unsure, %is;
	setp.ne.and.u32 %voted, %more3, %dry3, !%unsure; @%voted mov.u32 %why, ByVote;
	and.b32 %n, %flags, Repairs; setp.eq.u32 %is, %n, 0;
	setp.ne.or.u32 %is, %more3, %real3, %is; and.pred %unsure, %unsure, %is;
	setp.eq.or.u32 %is, %n, 0, !%voted;
	@%is bra SURVEY;
	mad.wide.u32 %score, %blocks, 16, %score;
	ld.global.v4.b32 {%more0, %more1, %more2, %more3}, [%score];
	setp.eq.u32 %repaired, %more0, %dry0;
	setp.eq.and.u32 %repaired, %more1, %dry1, %repaired;
SURVEY:
	@%repaired bra WRONG;
	setp.eq.u32 %is, %why, ByVote; @%is bra WRONG;)";

// If the blocks that differ, among 16,384 near this one, have just one
// multiprocessor in common, that is the culprit. It convicts inconclusive ones
// too, if there are four and it has run them both dry and for real: a race
// shows in real runs alone. %ofReal and %ofDry collect those parts.
static constexpr StringLiteral Surveying = R"(
	max.u32 %at, %block, 8192; sub.u32 %at, %at, 8192;
	add.u32 %last, %at, 16384; min.u32 %last, %last, %blocks;
	mov.pred %allReal, 1; mov.pred %allDry, 1;
	mov.u32 %found, 0; mov.u32 %ofReal, 0; mov.u32 %ofDry, 0;
NEXT:
	.pragma "nounroll";
	mad.wide.u32 %score, %at, 16, %scores;
	ld.global.v4.b32 {%more0, %more1, %more2, %more3}, [%score];
	mad.wide.u32 %score, %blocks, 16, %score;
	ld.global.v4.b32 {%most0, %most1, %most2, %most3}, [%score];
	setp.eq.u32 %is, %more0, %most0; setp.eq.and.u32 %is, %more1, %most1, %is;
	@%is bra AGREES;
	and.b32 %more3, %more3, 0xffff; add.u32 %found, %found, 1;
	set.eq.u32.u32 %n, %more3, %real3; set.eq.u32.u32 %m, %most3, %real3;
	lop3.b32 %n, %n, %m, 1, 0xe4; or.b32 %ofReal, %ofReal, %n;
	setp.ne.and.u32 %allReal, %n, 0, %allReal;
	set.eq.u32.u32 %n, %more3, %dry3; set.eq.u32.u32 %m, %most3, %dry3;
	lop3.b32 %n, %n, %m, 1, 0xe4; or.b32 %ofDry, %ofDry, %n;
	setp.ne.and.u32 %allDry, %n, 0, %allDry;
AGREES:
	add.u32 %at, %at, 1; or.pred %is, %allReal, %allDry;
	setp.lt.and.u32 %is, %at, %last, %is; @%is bra NEXT;
	xor.pred %is, %allReal, %allDry; @%is mov.u32 %why, ByOtherBlocks;
	selp.b32 %n, %ofReal, %ofDry, %allReal; setp.eq.and.u32 %voted, %n, -1, %is;
	setp.ge.and.u32 %voted, %found, 4, %voted;
	and.pred %is, %is, %allDry; mov.u32 %n, %real3;
	@%is mov.u32 %real3, %dry3; @%is mov.u32 %dry3, %n;
	@%voted bra WRONG;
	@!%unsure bra WRONG;
	ld.param.b64 %score, [cue.Doubt]; st.volatile.global.b32 [%score], 1;
	ret;)";

// The host learns of a repair before it learns of the failure.
static constexpr StringLiteral Reporting = R"(
WRONG:
	@!%repaired bra REPORT;
	or.b32 %why, %why, WasRepaired;
	st.volatile.global.b32 [box.Culprit], %real3;
	red.global.add.u64 [box.Repaired], 1;
	membar.sys;
REPORT:
	sub.u32 %dry3, %dry3, 1; sub.u32 %real3, %real3, 1;
	ld.param.b32 %n, [cue.PartX];
	rem.u32 %bx, %block, %n; div.u32 %block, %block, %n;
	ld.param.b32 %n, [cue.PartY];
	rem.u32 %by, %block, %n; div.u32 %bz, %block, %n;
	ld.param.b32 %n, [cue.FirstX]; add.u32 %bx, %bx, %n;
	ld.param.b32 %n, [cue.OriginY]; add.u32 %by, %by, %n;
	ld.param.b32 %n, [cue.OriginZ]; add.u32 %bz, %bz, %n;
	ld.param.b64 %text, [cue.Name];
	mov.u32 %line, 0;
)";

static constexpr StringLiteral BlockAtFault = R"(
	st.volatile.global.v4.u32 [%place+256], {0, %bx, %by, %bz};
	st.volatile.global.v4.u32 [%place+272], {NoThread, %dry3, %why, %real3};
)";

void addComparingKernel(Handler &Runtime) {
  static const std::string Text = withCue(
      "\n.visible .entry " SDCOPT_COMPARE_SYMBOL "(" + cueDeclaration() +
      ")\n{" + Comparing + Voting + Surveying + Reporting +
      handlerStatements(LastResort::Trap, BlockAtFault, "%repaired") +
      "\tret;\n}\n");
  Runtime.addKernel(Text);
}

} // namespace sdc
