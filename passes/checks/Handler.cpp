#include "passes/checks/Handler.h"

#include "passes/Session.h"
#include "passes/baseline/Registers.h"
#include "ptx/InstructionBuilder.h"
#include "runtime/Mailbox.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace sdc {

void Handler::addOnce(StringRef Where, const std::string &Text) {
  if (!Text.empty() && Added.insert(Text).second)
    ptx::appendModuleText(M, Where, Text);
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

// Variables are weak, so that separately compiled units share them.
static constexpr char MailboxAddress[] =
    ".weak .global .align 8 .b64 " SDCOPT_MAILBOX_SYMBOL ";";
static constexpr char ConstantWords[] =
    ".weak .const .align 8 .b32 " SDCOPT_WORDS_SYMBOL "[2];";

Value *Handler::loadZero(IRBuilderBase &B) {
  // A load from global memory would hold up every twin.
  if (!Options.ConstantRoom)
    return ptx::createAsm(B, ZeroWithoutMemory, {B.getInt32Ty()}, {});
  addOnce(ptx::PrologueMetadata, ConstantWords);
  return ptx::createAsm(B, "ld.const.b32 $0, [" SDCOPT_WORDS_SYMBOL "+0];",
                        {B.getInt32Ty()}, {});
}

Value *Handler::loadCleanSignature(IRBuilderBase &B) {
  addOnce(ptx::PrologueMetadata,
          Options.ConstantRoom
              ? ConstantWords
              : ".weak .global .align 8 .b32 " SDCOPT_GLOBAL_WORDS_SYMBOL
                "[2];");
  return ptx::createAsm(
      B,
      Options.ConstantRoom ? "ld.const.b32 $0, [" SDCOPT_WORDS_SYMBOL "+4];"
                           : "ld.global.nc.b32 $0, [" SDCOPT_GLOBAL_WORDS_SYMBOL
                             "+4];",
      {B.getInt32Ty()}, {});
}

std::string Handler::addName(StringRef Kernel, StringRef Ending) {
  std::string Variable =
      "__sdcopt_name_" + (Ending.empty() ? utostr(Names++) : Ending.str());
  ptx::appendModuleText(M, ptx::PrologueMetadata,
                        placeVariable(Variable, Kernel, Options.SourceName));
  return Variable;
}

// The caller, not the handler, reads the mailbox's address. ptxas loads the
// descriptor that global accesses need where all of them are dominated. This
// one moves that point up to the entry; under a bounds test, which no longer
// ends in a plain exit, the descriptor would cost two instructions at every
// access.
void Handler::call(IRBuilderBase &B, StringRef NameVariable, unsigned Line) {
  const Function &F = *B.GetInsertBlock()->getParent();
  // The module's own declaration may come too late for code that is inline.
  const bool Declared =
      Options.Symbols && Options.Symbols->contains(calleeOf(Options.Ending));
  const LastResort Ending = isSilentIn(F) ? LastResort::Trap : Options.Ending;
  addOnce(ptx::PrologueMetadata, MailboxAddress);
  addOnce(ptx::PrologueMetadata, variablesOf(Ending));
  if (!Declared || Options.Inline)
    addOnce(ptx::PrologueMetadata, declarationOf(Ending).str());

  const std::string Opening =
      ("{ .reg .b64 %text, %box; ld.global.u64 %box, [" SDCOPT_MAILBOX_SYMBOL
       "]; mov.u64 %text, " +
       NameVariable + "; ")
          .str();
  if (isInlineIn(F)) {
    ptx::createAsm(B,
                   Opening + ".reg .b32 %line; mov.u32 %line, " + Twine(Line) +
                       ";" + handlerStatements(Ending) + "\t}",
                   {}, {});
    return;
  }
  const std::string Header = ".func " SDCOPT_HANDLER_SYMBOL
                             "(.param .align 8 .b8 text[16], .param .b64 box)";
  addOnce(ptx::PrologueMetadata, Header + ";");
  addOnce(ptx::EpilogueMetadata,
          Header +
              (Options.Registers
                   ? " .local_maxnreg " + utostr(Options.Registers)
                   : "") +
              "\n{\n\t.reg .b64 %text, %box;\n\t.reg .b32 "
              "%line;\n\tld.param.u64 %text, [text];\n\tld.param.u32 %line, "
              "[text+8];\n\tld.param.u64 %box, [box];" +
              handlerStatements(Ending) + "\tret;\n}\n");
  ptx::createAsm(B,
                 Opening +
                     ".param .align 8 .b8 text[16]; .param .b64 box; "
                     "st.param.b64 [text], %text; st.param.b32 [text+8], " +
                     Twine(Line) +
                     "; st.param.b64 [box], %box; call " SDCOPT_HANDLER_SYMBOL
                     ", (text, box); }",
                 {}, {});
}

void Handler::addKernel(const std::string &Text) {
  addOnce(ptx::PrologueMetadata, MailboxAddress);
  addOnce(ptx::ForCopiesMetadata, Text);
}

bool Handler::isSilentIn(const Function &F) const {
  return F.hasFnAttribute(note::NoCalls) || Options.Ending == LastResort::Trap;
}

/// Named metadata: the forms that ptxas has refused.
static constexpr StringLiteral RefusedMetadata = "sdc.refused_handlers";

HandlerOptions handlerOptionsOf(const Module &M, const Session &S) {
  const auto Refused = ptx::moduleText(M, RefusedMetadata);
  HandlerOptions Options{S.Build.SourceName, &S.source().Symbols,
                         S.plain().constantRoom()};
  if (is_contained(Refused, "assert"))
    Options.Ending =
        is_contained(Refused, "print") ? LastResort::Trap : LastResort::Print;
  // Compiled apart and without a limit, it would take more registers than some
  // callers allow.
  if (S.plain().relocatable() && S.source().Version >= ptx::LocalLimitsVersion)
    Options.Registers = FewestRegisters;
  Options.Inline = is_contained(Refused, "call") ||
                   Options.Ending == LastResort::Trap ||
                   (S.plain().relocatable() && !Options.Registers);
  return Options;
}

void restoreHandler(Module &M) {
  if (isHandlerCleared(M))
    return;
  M.getOrInsertNamedMetadata(RefusedMetadata)->clearOperands();
  ptx::appendModuleText(M, RefusedMetadata, "none");
}

bool isHandlerCleared(const Module &M) {
  return is_contained(ptx::moduleText(M, RefusedMetadata), "none");
}

bool simplifyHandler(Module &M, const Session &S, bool IsNamed, bool Unnamed) {
  const HandlerOptions Now = handlerOptionsOf(M, S);
  if (Now.Ending == LastResort::Trap)
    return false;
  if (IsNamed)
    ptx::appendModuleText(M, RefusedMetadata, "call");
  if (Unnamed || Now.Inline)
    ptx::appendModuleText(M, RefusedMetadata,
                          Now.Ending == LastResort::Assert ? "assert"
                                                           : "print");
  return true;
}

} // namespace sdc
