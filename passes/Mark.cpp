#include "passes/Mark.h"

#include "passes/Options.h"
#include "ptx/Opcodes.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace sdc {

// A mark is words of text: the version, the policy, and for each function its
// treatment's letter and the hash of its name, which may be kilobytes long.
static constexpr StringLiteral Version = "1";

StringSet<> exemptFunctions(const ptx::Module &Source) {
  StringSet<> Names;
  for (const ptx::Function &F : Source.Functions)
    for (const ptx::Statement &S : F.Body)
      if (S.Kind == ptx::Statement::Declaration &&
          S.Words.back().is("sdcopt_exempt"))
        Names.insert(F.Name);
  return Names;
}

static bool leavesNoTrace(const ptx::Module &Source, const ptx::Function &F) {
  return none_of(F.Body, [&](const ptx::Statement &S) {
    if (S.Kind != ptx::Statement::Instruction)
      return false;
    const auto I = cantFail(ptx::parseInstruction(S.Words, Source.File));
    const ptx::Opcode &Row = ptx::opcodeOf(I);
    return Row.is(ptx::WritesMemory) || Row.Class == ptx::OpClass::Call ||
           Row.Class == ptx::OpClass::Unknown;
  });
}

static Treatment treatmentOf(const ptx::Module &Source, const ptx::Function &F,
                             const FunctionReport &Report, bool Vouched) {
  if (Report.LeftOut.contains(NoPolicyReason))
    return Treatment::NoPolicy;
  if (leavesNoTrace(Source, F))
    return Treatment::Empty;
  if (Report.Protected)
    return Vouched ? Treatment::Vouched : Treatment::Hardened;
  if (Report.LeftOut.contains(ExemptReason))
    return Treatment::Exempt;
  if (Report.LeftOut.contains(ExcludedReason))
    return Treatment::Excluded;
  return Treatment::Unprotected;
}

void addMark(std::string &Ptx, const ptx::Module &Source,
             ArrayRef<FunctionReport> Functions, const StringSet<> &Vouched) {
  if (Functions.empty())
    return;
  std::string Text = (Version + " " + Functions.front().Policy).str();
  for (const auto [F, Report] : zip_equal(Source.Functions, Functions))
    Text +=
        std::string{' ', static_cast<char>(treatmentOf(
                             Source, F, Report, Vouched.contains(F.Name)))} +
        utohexstr(xxh3_64bits(F.Name));

  const std::string Head = (".global .align 1 .b8 " + MarkSymbol + "[").str();
  if (const size_t Old = Ptx.rfind(Head);
      Source.Symbols.contains(MarkSymbol) && Old != std::string::npos)
    Ptx.erase(Old, Ptx.find(';', Old) + 1 - Old);
  Ptx += "\n" + Head + utostr(Text.size()) + "] = {";
  for (ListSeparator Comma(","); const char C : Text)
    Ptx += (Twine(Comma) + Twine(unsigned{static_cast<uint8_t>(C)})).str();
  Ptx += "};\n";
}

Error Marks::add(StringRef Bytes) {
  const auto [Stated, Rest] = Bytes.split(' ');
  if (Stated != Version)
    return fail("sdcopt's mark is damaged, or of a version other than " +
                Version);
  const auto [Policy, Functions] = Rest.split(' ');
  for (const StringRef Word : split(Functions, ' ')) {
    uint64_t Hash = 0;
    if (!is_contained(PolicyNames, Policy) ||
        Word.substr(1).getAsInteger(16, Hash) ||
        !StringRef("hvmexnu").contains(Word.front()))
      return fail("sdcopt's mark is damaged");
    ByHash[Hash].push_back({Treatment{Word.front()}, Policy.str()});
  }
  return Error::success();
}

Error Marks::add(const ptx::Module &Source) {
  if (!Source.Symbols.contains(MarkSymbol))
    return Error::success();
  const auto Is = [](StringRef Spelling) {
    return [=](const ptx::Token &Word) { return Word.is(Spelling); };
  };
  std::string Bytes;
  for (const ptx::Token &Word : ptx::Tokens(Source.Storage)
                                    .drop_until(Is(MarkSymbol))
                                    .take_until(Is(";"))
                                    .drop_until(Is("{")))
    if (uint8_t Byte = 0; !Word.Text.getAsInteger(10, Byte))
      Bytes += static_cast<char>(Byte);
  return add(Bytes);
}

ArrayRef<Marks::Entry> Marks::of(StringRef Function) const {
  const auto Found = ByHash.find(xxh3_64bits(Function));
  if (Found == ByHash.end())
    return {};
  return Found->second;
}

} // namespace sdc
