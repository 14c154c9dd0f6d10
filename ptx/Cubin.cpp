#include "ptx/Cubin.h"

#include "llvm/Object/ELF.h"
#include "llvm/Support/Endian.h"

using namespace llvm;
using support::endian::read16le;
using support::endian::read32le;

namespace sdc::ptx {

using Elf = object::ELF64LEFile;

static Error readSymbols(const Elf &File, const Elf::Elf_Shdr &Table,
                         Cubin &Into) {
  constexpr unsigned EntryFlag = 0x10;
  SDC_TRY(Symbols, File.symbols(&Table));
  SDC_TRY(Strings, File.getStringTableForSymtab(Table));
  for (const Elf::Elf_Sym &S : Symbols) {
    SDC_TRY(Name, S.getName(Strings));
    const bool IsFunction = S.getType() == ELF::STT_FUNC;
    Into.Symbols.push_back({Name, S.st_shndx, S.st_value, S.st_size, IsFunction,
                            S.getType() == ELF::STT_OBJECT,
                            IsFunction && (S.st_other & EntryFlag)});
  }
  return Error::success();
}

static Error readRelocations(const Elf &File, const Elf::Elf_Shdr &Table,
                             Cubin &Into) {
  if (Table.sh_type == ELF::SHT_RELA) {
    SDC_TRY(Entries, File.relas(Table));
    for (const Elf::Elf_Rela &R : Entries)
      Into.Relocations.push_back(
          {Table.sh_info, R.r_offset, R.getSymbol(false), R.r_addend});
  } else {
    SDC_TRY(Entries, File.rels(Table));
    for (const Elf::Elf_Rel &R : Entries)
      Into.Relocations.push_back(
          {Table.sh_info, R.r_offset, R.getSymbol(false), 0});
  }
  return Error::success();
}

Expected<Cubin> Cubin::read(StringRef Image) {
  if (!Image.starts_with("\177ELF\2\1"))
    return fail("not a cubin");
  SDC_TRY(File, Elf::create(Image));
  const Elf::Elf_Ehdr &Header = File.getHeader();
  if (Header.e_machine != ELF::EM_CUDA)
    return fail("not a cubin");
  Cubin Result;
  Result.Image = Image;
  // The field moved with version 8 of CUDA's ELF ABI.
  const unsigned Shift = Header.e_ident[ELF::EI_ABIVERSION] >= 8 ? 8 : 0;
  Result.Architecture = (Header.e_flags >> Shift) & 0xff;

  SDC_TRY(Headers, File.sections());
  for (const Elf::Elf_Shdr &S : Headers) {
    SDC_TRY(Name, File.getSectionName(S));
    Result.Sections.push_back({Name,
                               S.sh_type == ELF::SHT_NOBITS
                                   ? ""
                                   : Image.substr(S.sh_offset, S.sh_size),
                               S.sh_offset, S.sh_size});
    if (S.sh_type == ELF::SHT_SYMTAB && Result.Symbols.empty())
      SDC_CHECK(readSymbols(File, S, Result));
    if (S.sh_type == ELF::SHT_RELA || S.sh_type == ELF::SHT_REL)
      SDC_CHECK(readRelocations(File, S, Result));
  }
  for (const Relocation &R : Result.Relocations)
    if (R.Symbol >= Result.Symbols.size() || R.Section >= Headers.size())
      return fail("a relocation in the cubin is out of range");
  for (const auto [Index, S] : enumerate(Result.Symbols)) {
    if (S.Section >= Headers.size())
      S.Section = 0;
    if (S.IsFunction)
      Result.FunctionsByName[S.Name] = Index;
  }
  Result.indexAttributes();
  return Result;
}

/// A record is a format, an attribute and 16 bits. In format 4 those are the
/// length of what follows: for ours, a symbol's index and a value.
void Cubin::indexAttributes() {
  const Section *Info = section(".nv.info");
  for (StringRef Rest = Info ? Info->Data : ""; Rest.size() >= 4;) {
    const size_t Length = Rest[0] == 4 ? read16le(Rest.data() + 2) : 0;
    if (Length == 8 && Rest.size() >= 12)
      AttributeOffsets[{static_cast<Attribute>(Rest[1]),
                        read32le(Rest.data() + 4)}] =
          Rest.data() + 8 - Image.data();
    Rest = Rest.substr(4 + Length);
  }
}

const Cubin::Section *Cubin::section(const Twine &Name) const {
  const std::string Wanted = Name.str();
  const auto Found =
      find_if(Sections, [&](const Section &S) { return S.Name == Wanted; });
  return Found == Sections.end() ? nullptr : &*Found;
}

const Cubin::Symbol *Cubin::function(StringRef Name) const {
  const auto Found = FunctionsByName.find(Name);
  return Found == FunctionsByName.end() ? nullptr : &Symbols[Found->second];
}

std::optional<size_t> Cubin::locate(Attribute Which,
                                    const Symbol &Function) const {
  const auto Found = AttributeOffsets.find({Which, &Function - Symbols.data()});
  if (Found == AttributeOffsets.end())
    return std::nullopt;
  return Found->second;
}

unsigned Cubin::valueOf(Attribute Which, const Symbol &Function) const {
  const std::optional<size_t> Offset = locate(Which, Function);
  return Offset ? read32le(Image.data() + *Offset) : 0;
}

std::string embeddedPtx(const Cubin &Binary) {
  const Cubin::Section *Embedded = Binary.section(".nv_debug_ptx_txt");
  std::string Text = Embedded ? Embedded->Data.str() : "";
  replace(Text, '\0', '\n');
  return Text;
}

} // namespace sdc::ptx
