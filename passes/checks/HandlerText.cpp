#include "passes/checks/HandlerText.h"

#include "runtime/Mailbox.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"

using namespace llvm;

namespace sdc {

using namespace sdcopt_runtime_v1;

static_assert(offsetof(Mailbox, Burst) == 4 && offsetof(Mailbox, Taken) == 8 &&
              offsetof(Mailbox, Continue) == 12 &&
              offsetof(Mailbox, Held) == 16 &&
              offsetof(Mailbox, Failures) == 128 &&
              offsetof(Mailbox, Claimed) == 136 &&
              offsetof(Mailbox, Places) == 256 && MailboxPlaces == 8);
static_assert(sizeof(Place) == 4064 && offsetof(Place, Block) == 4 &&
              offsetof(Place, Thread) == 16 &&
              offsetof(Place, Multiprocessor) == 28 &&
              offsetof(Place, Line) == 32 && offsetof(Place, Text) == 36);

// A place's variable holds four words: the last burst in which it was reported,
// a spare one, the offset of the text's last word and that of the source file's
// name. Then comes the text for the mailbox.
static constexpr size_t HeadBytes = 16;

// Each access to the mailbox crosses the bus, so one lane counts for all that
// fail with it. The first to fail in a kernel and a burst also fills a place,
// if one is free. All then return, or wait for the host to end the process.
// Without a mailbox, or after ten seconds, one thread stops the kernel.
//
// ptxas compiles this anew for each kernel, so it is kept short. A kernel needs
// at least its registers.
static constexpr StringLiteral Counting = R"(
	.reg .pred %p;
	.reg .b32 %word, %lanes, %burst, %number, %expected, %x, %y, %z, %offset;
	.reg .b64 %count, %place, %from, %to, %start, %now;
	setp.eq.u64 %p, %box, 0;
	@%p bra STOP;
	activemask.b32 %lanes;
	mov.u32 %word, %lanemask_lt;
	and.b32 %word, %word, %lanes;
	setp.ne.u32 %p, %word, 0;
	@%p bra WAIT;
	popc.b32 %word, %lanes;
	cvt.u64.u32 %count, %word;
	red.global.add.u64 [%box+128], %count;
	membar.sys;
	ld.volatile.global.u32 %burst, [%box+4];
	atom.global.max.u32 %word, [%text], %burst;
	setp.ge.u32 %p, %word, %burst;
	@%p bra WAIT;
	ld.volatile.global.u32 %expected, [%box+136];
CLAIM:
	ld.volatile.global.u32 %word, [%box+8];
	sub.u32 %word, %expected, %word;
	setp.ge.s32 %p, %word, 8;
	@%p bra WAIT;
	add.u32 %number, %expected, 1;
	atom.global.cas.b32 %word, [%box+136], %expected, %number;
	setp.ne.u32 %p, %word, %expected;
	mov.u32 %expected, %word;
	@%p bra CLAIM;
	and.b32 %word, %expected, 7;
	mad.wide.u32 %place, %word, 4064, %box;)";

static constexpr StringLiteral LocatingItself = R"(
	mov.u32 %x, %ctaid.x; mov.u32 %y, %ctaid.y; mov.u32 %z, %ctaid.z;
	st.volatile.global.v4.u32 [%place+256], {0, %x, %y, %z};
	mov.u32 %x, %tid.x; mov.u32 %y, %tid.y; mov.u32 %z, %tid.z;
	mov.u32 %word, %smid;
	st.volatile.global.v4.u32 [%place+272], {%x, %y, %z, %word};)";

static constexpr StringLiteral Naming = R"(
	st.volatile.global.u32 [%place+288], %line;
	ld.global.u32 %offset, [%text+8];
COPY:
	.pragma "nounroll";
	mad.wide.u32 %from, %offset, 1, %text;
	mad.wide.u32 %to, %offset, 1, %place;
	ld.global.u32 %word, [%from+16];
	st.volatile.global.u32 [%to+292], %word;
	setp.ne.u32 %p, %offset, 0;
	sub.u32 %offset, %offset, 4;
	@%p bra COPY;
	membar.sys;
	st.volatile.global.u32 [%place+256], %number;
WAIT:)";

static constexpr StringLiteral Waiting = R"(
	mov.u64 %start, %globaltimer;
SLEEP:
	ld.volatile.global.u32 %word, [%box+12];
	setp.ne.u32 %p, %word, 0;
	@%p bra DONE;
	nanosleep.u32 1000000;
	ld.volatile.global.u32 %word, [%box+16];
	mov.u64 %now, %globaltimer;
	sub.u64 %now, %now, %start;
	setp.ne.u32 %p, %word, 0;
	setp.lt.or.u64 %p, %now, 10000000000, %p;
	@%p bra SLEEP;
STOP:
)";

static constexpr StringLiteral OnlyTheFirst = R"(
	.reg .b64 %kernel, %file, %message;
	atom.global.exch.b32 %word, [__sdcopt_printed], 1;
	setp.ne.u32 %p, %word, 0;
	@%p exit;
	ld.global.u32 %offset, [%text+12];
	cvta.global.u64 %kernel, %text;
	add.u64 %kernel, %kernel, 16;
	mad.wide.u32 %file, %offset, 1, %kernel;
)";

static constexpr StringLiteral Asserting = R"(
	cvta.global.u64 %message, __sdcopt_message;
	{
	.param .b64 a; .param .b64 b; .param .b32 c; .param .b64 d; .param .b64 e;
	st.param.b64 [a], %message;
	st.param.b64 [b], %file;
	st.param.b32 [c], %line;
	st.param.b64 [d], %kernel;
	st.param.b64 [e], 1;
	call.uni __assertfail, (a, b, c, d, e);
	}
)";

// The values stand in global memory, since the user may have forbidden a stack.
static constexpr StringLiteral Printing = R"(
	st.global.v2.u64 [__sdcopt_values], {%file, %kernel};
	mov.u32 %x, %ctaid.x; mov.u32 %y, %ctaid.y; mov.u32 %z, %ctaid.z;
	st.global.v4.u32 [__sdcopt_values+16], {%line, %x, %y, %z};
	mov.u32 %x, %tid.x; mov.u32 %y, %tid.y; mov.u32 %z, %tid.z;
	st.global.v4.u32 [__sdcopt_values+32], {%x, %y, %z, 0};
	cvta.global.u64 %message, __sdcopt_format;
	cvta.global.u64 %from, __sdcopt_values;
	{
	.param .b64 a; .param .b64 b; .param .b32 c;
	st.param.b64 [a], %message;
	st.param.b64 [b], %from;
	call.uni (c), vprintf, (a, b);
	}
	membar.sys;
	trap;
)";

std::string handlerStatements(LastResort Ending, StringRef Locating,
                              StringRef GoesOn) {
  const std::string Reporting =
      (Counting + (Locating.empty() ? StringRef(LocatingItself) : Locating) +
       Naming + (GoesOn.empty() ? "" : " @" + GoesOn.str() + " bra DONE;") +
       Waiting)
          .str();
  if (Ending == LastResort::Trap)
    return Reporting + "\ttrap;\nDONE:\n";
  return (Reporting + OnlyTheFirst +
          (Ending == LastResort::Assert ? Asserting : Printing) + "DONE:\n")
      .str();
}

StringRef calleeOf(LastResort Ending) {
  return Ending == LastResort::Assert  ? "__assertfail"
         : Ending == LastResort::Print ? "vprintf"
                                       : "";
}

StringRef declarationOf(LastResort Ending) {
  if (Ending == LastResort::Print)
    return ".extern .func (.param .b32 c) vprintf(.param .b64 a, .param .b64 "
           "b);";
  return Ending == LastResort::Trap
             ? ""
             : ".extern .func __assertfail(.param .b64 a, .param .b64 b, "
               ".param .b32 c, .param .b64 d, .param .b64 e);";
}

/// As numbers, so that no text of the user's is ever read as PTX.
static std::string stringVariable(const Twine &Name, const std::string &Text) {
  std::string Bytes;
  for (const unsigned char C : Text)
    Bytes += utostr(C) + ",";
  return (".global .align 4 .b8 " + Name + "[" +
          Twine(alignTo(Text.size() + 1, 4)) + "] = {" + Bytes + "0};")
      .str();
}

std::string variablesOf(LastResort Ending) {
  const std::string Heading = "sdcopt: silent data corruption detected",
                    Printed = ".global .align 4 .b32 __sdcopt_printed;\n";
  if (Ending == LastResort::Print)
    return Printed + ".global .align 16 .b8 __sdcopt_values[48];\n" +
           stringVariable(
               "__sdcopt_format",
               "%s: %s: line %u, block: [%u,%u,%u], thread: [%u,%u,%u] " +
                   Heading + "\n");
  return Ending == LastResort::Trap
             ? ""
             : Printed + stringVariable("__sdcopt_message", Heading);
}

std::string placeVariable(StringRef Variable, StringRef Kernel,
                          StringRef SourceFile) {
  constexpr size_t FileBytes = 1024,
                   KernelBytes = PlaceTextBytes - FileBytes - 2;
  Kernel = Kernel.take_front(KernelBytes);
  const std::string Text =
      Kernel.str() + '\0' + SourceFile.take_back(FileBytes).str();
  std::string Head(HeadBytes, '\0');
  support::endian::write32le(&Head[8], alignDown(Text.size(), 4));
  support::endian::write32le(&Head[12], Kernel.size() + 1);
  return stringVariable(Variable, Head + Text);
}

} // namespace sdc
