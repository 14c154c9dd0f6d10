#include "passes/schemes/rehearsal/Comparing.h"

#include "runtime/Mailbox.h"
#include "runtime/Score.h"

using namespace llvm;

namespace sdc {

static_assert(sizeof(sdcopt_runtime_v2::Score) == 48 &&
              offsetof(sdcopt_runtime_v2::Score, Read) == 12 &&
              offsetof(sdcopt_runtime_v2::Score, Multiprocessor) == 24 &&
              offsetof(sdcopt_runtime_v2::Score, Name) == 40 &&
              sdcopt_runtime_v2::NoThread == 0x7fffffff);

// A block whose runs wrote the same is right. One whose runs read different
// things is inconclusive. Otherwise the vote decides, if there was one: with
// the real run, the result is right after all; with neither, it does not
// repeat.
static constexpr StringLiteral Judging =
    R"(
.visible .entry )" SDCOPT_COMPARE_SYMBOL
    R"((.param .b64 scores, .param .b32 width,
	.param .b32 height, .param .b32 blocks, .param .b64 counter)
{
	.reg .pred %is, %voted;
	.reg .b32 %block, %n, %dry, %real, %vote, %dryRead, %realRead, %drySm, %realSm,
		%voteSm, %line, %bx, %by, %bz, %sure;
	.reg .b64 %score, %text, %box;
	mov.u32 %block, %ctaid.x; mov.u32 %n, %ntid.x; mov.u32 %bx, %tid.x;
	mad.lo.u32 %block, %block, %n, %bx;
	ld.param.b32 %n, [blocks];
	setp.ge.u32 %is, %block, %n;
	@%is ret;
	ld.param.b64 %score, [scores];
	mad.wide.u32 %score, %block, 48, %score;
	ld.global.v4.b32 {%dry, %real, %vote, %dryRead}, [%score];
	setp.eq.u32 %is, %dry, %real;
	@%is ret;
	ld.global.v4.b32 {%realRead, %n, %drySm, %realSm}, [%score+16];
	ld.global.b32 %voteSm, [%score+32];
	setp.ne.u32 %voted, %voteSm, 0;
	setp.eq.and.u32 %is, %vote, %real, %voted;
	@%is ret;
	setp.ne.and.u32 %is, %vote, %dry, %voted;
	setp.ne.or.u32 %is, %dryRead, %realRead, %is;
	@!%is bra WRONG;
	ld.param.b64 %score, [counter];
	st.volatile.global.b32 [%score], 1;
	ret;
WRONG:
	setp.ne.and.u32 %is, %voteSm, %drySm, %voted;
	setp.ne.and.u32 %is, %voteSm, %realSm, %is;
	setp.ne.and.u32 %is, %drySm, %realSm, %is;
	selp.b32 %sure, 1, 0, %is;
	sub.u32 %drySm, %drySm, 1; sub.u32 %realSm, %realSm, 1;
	ld.param.b32 %n, [width];
	rem.u32 %bx, %block, %n; div.u32 %block, %block, %n;
	ld.param.b32 %n, [height];
	rem.u32 %by, %block, %n; div.u32 %bz, %block, %n;
	ld.global.b64 %text, [%score+40];
	ld.global.b64 %box, [)" SDCOPT_MAILBOX_SYMBOL R"(];
	mov.u32 %line, 0;
)";

static constexpr StringLiteral BlockAtFault = R"(
	st.volatile.global.v4.u32 [%place+256], {0, %bx, %by, %bz};
	st.volatile.global.v4.u32 [%place+272], {0x7fffffff, %drySm, %sure, %realSm};
)";

void addComparingKernel(Handler &Runtime) {
  Runtime.addKernel((Judging +
                     handlerStatements(LastResort::Trap, BlockAtFault) +
                     "\tret;\n}\n")
                        .str());
}

} // namespace sdc
