#include "passes/Handler.h"

#include "ptx/Operation.h"
#include "runtime/Mailbox.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using sdcopt_runtime_v1::Mailbox;

namespace sdc {

static constexpr StringLiteral AssertDeclaration =
    ".extern .func __assertfail(.param .b64 a, .param .b64 b, .param .b32 c, "
    ".param .b64 d, .param .b64 e);";

static_assert(offsetof(Mailbox, State) == 4 && offsetof(Mailbox, Block) == 8 &&
              offsetof(Mailbox, Thread) == 20 &&
              offsetof(Mailbox, Multiprocessor) == 32 &&
              offsetof(Mailbox, Line) == 36 && offsetof(Mailbox, Text) == 40);

// The first thread to fail fills the mailbox. All then wait for the host to end
// the process. Without a mailbox, or after ten seconds, a failed assertion
// prints the same facts and stops the kernel. The function must seem able to
// return: ptxas 13.0 gives one that cannot a size that nvdisasm rejects.
static constexpr StringLiteral Definition =
    R"(
.func )" SDCOPT_HANDLER_SYMBOL
    R"((.param .align 8 .b8 text[16], .param .b64 box)
{
	.reg .pred %p, %first;
	.reg .b32 %word, %zeros, %line;
	.reg .b64 %box, %text, %file, %from, %to, %start, %now, %message;
	ld.param.u64 %text, [text];
	ld.param.u32 %line, [text+8];
	setp.eq.u64 %p, %text, 0;
	@%p bra DONE;
	ld.param.u64 %box, [box];
	setp.eq.u64 %p, %box, 0;
	@%p bra PRINT;
	atom.global.exch.b32 %word, [__sdcopt_claimed], 1;
	setp.ne.u32 %p, %word, 0;
	@%p bra WAIT;
	atom.global.cas.b32 %word, [%box+4], 0, 1;
	setp.ne.u32 %p, %word, 0;
	@%p bra WAIT;
	mov.u32 %word, %ctaid.x; st.volatile.global.u32 [%box+8], %word;
	mov.u32 %word, %ctaid.y; st.volatile.global.u32 [%box+12], %word;
	mov.u32 %word, %ctaid.z; st.volatile.global.u32 [%box+16], %word;
	mov.u32 %word, %tid.x; st.volatile.global.u32 [%box+20], %word;
	mov.u32 %word, %tid.y; st.volatile.global.u32 [%box+24], %word;
	mov.u32 %word, %tid.z; st.volatile.global.u32 [%box+28], %word;
	mov.u32 %word, %smid; st.volatile.global.u32 [%box+32], %word;
	st.volatile.global.u32 [%box+36], %line;
	mov.u64 %from, %text;
	mov.u64 %to, %box;
	mov.u32 %zeros, 0;
COPY:
	.pragma "nounroll";
	ld.global.u8 %word, [%from];
	st.volatile.global.u8 [%to+40], %word;
	add.u64 %from, %from, 1;
	add.u64 %to, %to, 1;
	setp.eq.u32 %p, %word, 0;
	@%p add.u32 %zeros, %zeros, 1;
	setp.lt.u32 %p, %zeros, 2;
	@%p bra COPY;
	membar.sys;
	st.volatile.global.u32 [%box+4], 2;
WAIT:
	mov.u64 %start, %globaltimer;
SLEEP:
	nanosleep.u32 100000;
	mov.u64 %now, %globaltimer;
	sub.u64 %now, %now, %start;
	setp.lt.u64 %p, %now, 10000000000;
	@%p bra SLEEP;
PRINT:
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
  return (".global .align 1 .b8 " + Name + "[" + Twine(Text.size() + 1) +
          "] = {" + Bytes + "0};")
      .str();
}

Value *Handler::loadWord(IRBuilderBase &B, unsigned Index) {
  const StringRef Space = Options.ConstantBankIsFull ? ".global" : ".const";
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
          {".global .align 4 .b32 __sdcopt_claimed;"},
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
  constexpr size_t KernelBytes =
      sdcopt_runtime_v1::MailboxTextBytes - FileBytes - 2;
  std::string Variable = "__sdcopt_name_" + utostr(Names++);
  ptx::appendModuleText(
      M, ptx::PrologueMetadata,
      stringVariable(
          Variable,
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
