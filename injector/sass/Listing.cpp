#include "injector/sass/Listing.h"

#include "injector/Fingerprint.h"
#include "runtime/Mailbox.h"
#include "support/Files.h"
#include "support/Process.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FileSystem.h"

#include <cstring>

using namespace llvm;

namespace sdc::sass {

bool Instruction::has(StringRef Modifier) const {
  return is_contained(Modifiers, Modifier);
}

std::optional<unsigned> registerNumber(StringRef Text, StringRef Kind) {
  Text = Text.split('.').first;
  if (!Text.consume_front(Kind))
    return std::nullopt;
  if (Kind.ends_with("P") && Text == "T")
    return PT.Number;
  if (Kind.ends_with("R") && Text == "Z")
    return Kind == "R" ? RZ.Number : URZ.Number;
  unsigned Number = 0;
  if (Text.getAsInteger(10, Number))
    return std::nullopt;
  return Number;
}

Instruction parseInstruction(StringRef Text) {
  Instruction I;
  Text = Text.split("(*").first.trim();
  if (Text.consume_front("@")) {
    I.Guard.Negated = Text.consume_front("!");
    I.GuardIsUniform = Text.consume_front("U");
    I.Guard.Number = registerNumber(Text.split(' ').first, "P").value_or(7);
    Text = Text.split(' ').second.trim();
  }
  I.Text = join(split(Text, ".reuse"), "");
  const auto [Mnemonic, Operands] = StringRef(I.Text).split(' ');
  for (const StringRef Part : split(Mnemonic, '.')) {
    if (I.Name.empty())
      I.Name = Part.str();
    else
      I.Modifiers.push_back(Part.str());
  }
  for (const StringRef Operand : split(Operands, ','))
    if (!Operand.trim().empty())
      I.Operands.push_back(Operand.trim().str());
  return I;
}

static Expected<std::string> runNvdisasm(const ptx::Cubin &Binary,
                                         const std::string &Nvdisasm,
                                         const std::string &CacheFolder) {
  const std::string Stem = CacheFolder + "/" + fingerprint(Binary.Image);
  if (sys::fs::exists(Stem + ".sass"))
    return readFile(Stem + ".sass");
  SDC_CHECK(writeFile(Stem + ".cubin", Binary.Image));
  SDC_TRY(Ran, capture({{Nvdisasm, "--print-code", Stem + ".cubin"}}));
  if (Ran.Status != 0)
    return fail("nvdisasm cannot read it: " + StringRef(Ran.Errors).trim());
  SDC_CHECK(writeFile(Stem + ".sass", Ran.Output));
  return std::move(Ran.Output);
}

Expected<Listing> disassemble(const ptx::Cubin &Binary,
                              const ptx::Cubin::Symbol &Kernel,
                              const std::string &Nvdisasm,
                              const std::string &CacheFolder) {
  SDC_TRY(Output, runNvdisasm(Binary, Nvdisasm, CacheFolder));
  const ptx::Cubin::Section &Text = Binary.Sections[Kernel.Section];
  Listing Code;
  StringMap<uint32_t> Labels;
  SmallVector<std::pair<size_t, StringRef>> Tables;
  for (StringRef Line :
       split(StringRef(Output).split(("\n" + Text.Name + ":").str()).second,
             '\n')) {
    Line = Line.trim();
    const uint32_t Next = Code.size() * Bytes;
    uint32_t Offset = 0;
    if (Line.starts_with(".section") || Next + Bytes > Text.Data.size())
      break;
    if (Line.consume_back(":"))
      Labels[Line] = Next;
    if (!Line.consume_front("/*") || Line.consumeInteger(16, Offset) ||
        !Line.consume_front("*/") || Offset != Next)
      continue;
    if (Line.contains("BRANCH_TARGETS"))
      Tables.emplace_back(Code.size(),
                          Line.split("BRANCH_TARGETS").second.split('"').first);
    Instruction &I = Code.emplace_back(parseInstruction(Line.rtrim("; ")));
    I.Offset = Offset;
    std::memcpy(&I.Bits, Text.Data.data() + Offset, Bytes);
  }
  if (Code.empty() || Code.size() * Bytes != Text.Data.size())
    return fail("nvdisasm's listing of it is incomplete");
  for (const auto &[Index, Names] : Tables)
    for (const StringRef Name : split(Names, ','))
      Code[Index].Targets.push_back(Labels.lookup(Name.trim()));
  // A call through a pointer can reach any of the kernel's own functions.
  for (Instruction &I : Code)
    if (I.Name == "CALL" && I.has("REL") && I.Operands[0].starts_with("R"))
      for (const ptx::Cubin::Symbol &S : Binary.Symbols)
        if (S.IsFunction && !S.IsKernel && S.Section == Kernel.Section)
          I.Targets.push_back(S.Value);
  for (const ptx::Cubin::Symbol &S : Binary.Symbols)
    if (S.Section == Kernel.Section &&
        S.Name.ends_with(SDCOPT_HANDLER_SYMBOL) && !S.IsKernel)
      for (Instruction &I : Code)
        I.InHandler = I.Offset - S.Value < S.Size;
  return Code;
}

bool hasAtomics(const Listing &Code) {
  return any_of(Code, [](const Instruction &I) {
    return !I.InHandler &&
           is_contained({"ATOM", "ATOMG", "ATOMS", "RED", "REDG"}, I.Name);
  });
}

} // namespace sdc::sass
