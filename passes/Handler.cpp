#include "passes/Handler.h"

#include "ptx/Operation.h"
#include "runtime/Mailbox.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace sdcopt_runtime_v1;

namespace sdc {

static constexpr StringLiteral AssertDeclaration =
    ".extern .func __assertfail(.param .b64 a, .param .b64 b, .param .b32 c, "
    ".param .b64 d, .param .b64 e);";

static_assert(offsetof(Mailbox, Burst) == 4 && offsetof(Mailbox, Taken) == 8 &&
              offsetof(Mailbox, Continue) == 12 &&
              offsetof(Mailbox, Failures) == 128 &&
              offsetof(Mailbox, Claimed) == 136 &&
              offsetof(Mailbox, Places) == 256 && MailboxPlaces == 8);
static_assert(sizeof(Place) == 4064 && offsetof(Place, Block) == 4 &&
              offsetof(Place, Thread) == 16 &&
              offsetof(Place, Multiprocessor) == 28 &&
              offsetof(Place, Line) == 32 && offsetof(Place, Text) == 36);

// `text` is the address of a name, and then a line. A name is the last burst in
// which it was reported, and then the text for a place.
//
// Each access to the mailbox crosses the bus, so one lane counts for all that
// fail with it. The first to fail in a kernel and a burst also fills a place,
// if one is free. All then return, or wait for the host to end the process.
// Without a mailbox, or after ten seconds, one thread's failed assertion prints
// the same facts and stops the kernel.
//
// A kernel needs at least the handler's registers. Without `membar.cta`, ptxas
// would read all the special registers first, and so need six more.
static constexpr StringLiteral Definition =
    R"(
.func )" SDCOPT_HANDLER_SYMBOL
    R"((.param .align 8 .b8 text[16], .param .b64 box)
{
	.reg .pred %p;
	.reg .b32 %word, %lanes, %burst, %number, %expected, %zeros, %line;
	.reg .b64 %box, %text, %count, %place, %file, %from, %to, %start, %now, %message;
	ld.param.u64 %text, [text];
	ld.param.u32 %line, [text+8];
	ld.param.u64 %box, [box];
	setp.eq.u64 %p, %box, 0;
	@%p bra PRINT;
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
	mad.wide.u32 %place, %word, 4064, %box;
	mov.u32 %word, %ctaid.x; st.volatile.global.u32 [%place+260], %word; membar.cta;
	mov.u32 %word, %ctaid.y; st.volatile.global.u32 [%place+264], %word; membar.cta;
	mov.u32 %word, %ctaid.z; st.volatile.global.u32 [%place+268], %word; membar.cta;
	mov.u32 %word, %tid.x; st.volatile.global.u32 [%place+272], %word; membar.cta;
	mov.u32 %word, %tid.y; st.volatile.global.u32 [%place+276], %word; membar.cta;
	mov.u32 %word, %tid.z; st.volatile.global.u32 [%place+280], %word; membar.cta;
	mov.u32 %word, %smid; st.volatile.global.u32 [%place+284], %word; membar.cta;
	st.volatile.global.u32 [%place+288], %line;
	mov.u64 %from, %text;
	mov.u64 %to, %place;
	mov.u32 %zeros, 0;
COPY:
	.pragma "nounroll";
	ld.global.u8 %word, [%from+4];
	st.volatile.global.u8 [%to+292], %word;
	add.u64 %from, %from, 1;
	add.u64 %to, %to, 1;
	setp.eq.u32 %p, %word, 0;
	@%p add.u32 %zeros, %zeros, 1;
	setp.lt.u32 %p, %zeros, 2;
	@%p bra COPY;
	membar.sys;
	st.volatile.global.u32 [%place+256], %number;
	membar.sys;
WAIT:
	mov.u64 %start, %globaltimer;
SLEEP:
	ld.volatile.global.u32 %word, [%box+12];
	setp.ne.u32 %p, %word, 0;
	@%p bra DONE;
	nanosleep.u32 1000000;
	mov.u64 %now, %globaltimer;
	sub.u64 %now, %now, %start;
	setp.lt.u64 %p, %now, 10000000000;
	@%p bra SLEEP;
PRINT:
	atom.global.exch.b32 %word, [__sdcopt_printed], 1;
	setp.ne.u32 %p, %word, 0;
	@%p exit;
	add.u64 %text, %text, 4;
	mov.u64 %file, %text;
FIND:
	.pragma "nounroll";
	ld.global.u8 %word, [%file];
	add.u64 %file, %file, 1;
	setp.ne.u32 %p, %word, 0;
	@%p bra FIND;
	cvta.global.u64 %text, %text;
	cvta.global.u64 %file, %file;
	cvta.global.u64 %message, __sdcopt_message;
	{
	.param .b64 a; .param .b64 b; .param .b32 c; .param .b64 d; .param .b64 e;
	st.param.b64 [a], %message;
	st.param.b64 [b], %file;
	st.param.b32 [c], %line;
	st.param.b64 [d], %text;
	st.param.b64 [e], 1;
	call.uni __assertfail, (a, b, c, d, e);
	}
DONE:
	ret;
}
)";

/// As numbers, so that no text of the user's is ever read as PTX.
static std::string stringVariable(const Twine &Name, const std::string &Text) {
  std::string Bytes;
  for (const unsigned char C : Text)
    Bytes += utostr(C) + ",";
  return (".global .align 4 .b8 " + Name + "[" + Twine(Text.size() + 1) +
          "] = {" + Bytes + "0};")
      .str();
}

Value *Handler::loadDouble(IRBuilderBase &B, uint64_t Bits) {
  const std::string Digits = utohexstr(Bits),
                    Name = "__sdcopt_double_" + Digits;
  if (!Doubles.contains(Bits)) {
    if ((Doubles.size() + 2) * sizeof Bits > Options.ConstantRoom)
      return nullptr;
    Doubles.insert(Bits);
    ptx::appendModuleText(M, ptx::PrologueMetadata,
                          ".weak .const .align 8 .b64 " + Name + " = 0x" +
                              Digits + ";");
  }
  return ptx::createAsm(B, "ld.const.b64 $0, [" + Name + "];", {B.getInt64Ty()},
                        {});
}

Value *Handler::loadWord(IRBuilderBase &B, unsigned Index) {
  const StringRef Space = Options.ConstantRoom ? ".const" : ".global";
  if (!std::exchange(Defined, true)) {
    // Weak, so that separately compiled units share them.
    for (const std::string &Line :
         {".weak " + Space.str() + " .align 8 .b32 " SDCOPT_WORDS_SYMBOL "[2];",
          {".weak .global .align 8 .b64 " SDCOPT_MAILBOX_SYMBOL ";"},
          {".func " SDCOPT_HANDLER_SYMBOL
           "(.param .align 8 .b8 text[16], .param .b64 box);"}})
      ptx::appendModuleText(M, ptx::PrologueMetadata, Line);
    for (const std::string &Text :
         {Options.DeclaresAssert ? "" : AssertDeclaration.str(),
          {".global .align 4 .b32 __sdcopt_printed;"},
          stringVariable("__sdcopt_message",
                         "sdcopt: silent data corruption detected"),
          Definition.str()})
      ptx::appendModuleText(M, ptx::EpilogueMetadata, Text);
  }
  return ptx::createAsm(B,
                        "ld" + Space + ".b32 $0, [" SDCOPT_WORDS_SYMBOL "+" +
                            Twine(4 * Index) + "];",
                        {B.getInt32Ty()}, {});
}

std::string Handler::addName(StringRef Kernel) {
  constexpr size_t FileBytes = 1024;
  constexpr size_t KernelBytes = PlaceTextBytes - FileBytes - 2;
  std::string Variable = "__sdcopt_name_" + utostr(Names++);
  ptx::appendModuleText(
      M, ptx::PrologueMetadata,
      stringVariable(
          Variable,
          std::string(sizeof(Mailbox::Burst), '\0') +
              Kernel.take_front(KernelBytes).str() + '\0' +
              StringRef(Options.SourceName).take_back(FileBytes).str()));
  return Variable;
}

// The caller, not the handler, reads the mailbox's address. ptxas loads the
// descriptor that global accesses need where all of them are dominated. This
// one moves that point up to the entry; under a bounds test, which no longer
// ends in a plain exit, the descriptor would cost two instructions at every
// access.
void Handler::call(IRBuilderBase &B, StringRef NameVariable, unsigned Line) {
  ptx::createAsm(B,
                 "{ .reg .b64 %name, %box; .param .align 8 .b8 text[16]; "
                 ".param .b64 box; "
                 "ld.global.u64 %box, [" SDCOPT_MAILBOX_SYMBOL "]; "
                 "mov.u64 %name, " +
                     NameVariable +
                     "; st.param.b64 [text], %name; st.param.b32 [text+8], " +
                     Twine(Line) +
                     "; st.param.b64 [box], %box; "
                     "call " SDCOPT_HANDLER_SYMBOL ", (text, box); }",
                 {}, {});
}

} // namespace sdc
