#include "passes/interface/Mark.h"

#include "passes/Session.h"
#include "passes/interface/Options.h"
#include "passes/schemes/Versions.h"
#include "ptx/Opcodes.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace sdc {

// A mark is words of text: the version, the policy, and for each function its
// treatment's letter and the hash of its name, which may be kilobytes long.
static constexpr StringLiteral MarkVersion = "1";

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
    const ptx::OpcodeInfo &Row = ptx::opcodeOf(I);
    return Row.is(ptx::WritesMemory) || Row.Class == ptx::OpClass::Call ||
           Row.Class == ptx::OpClass::Unknown;
  });
}

static Treatment treatmentOf(const Function &F, const Session &S) {
  const StringRef Reason = textOf(F, note::LeftOut);
  if (Reason == NoPolicyReason)
    return Treatment::NoPolicy;
  if (leavesNoTrace(S.source(), S.sourceOf(F)))
    return Treatment::Empty;
  if (F.hasFnAttribute(note::Vouched))
    return Treatment::Vouched;
  if (F.hasFnAttribute(note::Protected))
    return Treatment::Hardened;
  if (Reason == ExemptReason)
    return Treatment::Exempt;
  return Reason == ExcludedReason ? Treatment::Excluded
                                  : Treatment::Unprotected;
}

Error addMark(Module &M, Session &S) {
  if (M.empty())
    return Error::success();
  std::string Text = (MarkVersion + " " + nameOf(S.Options.Protect)).str();
  for (const Function &F : M)
    if (!isCopy(F))
      Text += std::string{' ', static_cast<char>(treatmentOf(F, S))} +
              utohexstr(xxh3_64bits(F.getName()));

  std::string Bytes;
  for (ListSeparator Comma(","); const uint8_t Byte : Text)
    Bytes += (Twine(Comma) + Twine(unsigned{Byte})).str();
  ptx::appendModuleText(M, ptx::DroppedMetadata, MarkSymbol);
  ptx::appendModuleText(M, ptx::EpilogueMetadata,
                        (".global .align 1 .b8 " + MarkSymbol + "[" +
                         Twine(Text.size()) + "] = {" + Bytes + "};\n")
                            .str());
  return Error::success();
}

Error Marks::add(StringRef Bytes) {
  const auto [Stated, Rest] = Bytes.split(' ');
  if (Stated != MarkVersion)
    return fail("sdcopt's mark is damaged, or of a version other than " +
                MarkVersion);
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
