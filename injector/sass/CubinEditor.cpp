#include "injector/sass/CubinEditor.h"

#include "llvm/Object/ELFTypes.h"

#include <cstring>

using namespace llvm;

namespace sdc::sass {
namespace {

using Elf = object::ELF64LE;

/// Edits an image that Cubin::read() has accepted.
struct CubinEditor {
  const ptx::Cubin &Binary;
  std::string Image;

  template <typename T>
  MutableArrayRef<T> table(uint64_t Offset, size_t Count) {
    if (Offset > Image.size() || Count > (Image.size() - Offset) / sizeof(T))
      return {};
    return {reinterpret_cast<T *>(&Image[Offset]), Count};
  }
  template <typename T> MutableArrayRef<T> entriesOf(const Elf::Shdr &Section) {
    return table<T>(Section.sh_offset, Section.sh_size / sizeof(T));
  }
  Elf::Ehdr &header() { return table<Elf::Ehdr>(0, 1).front(); }
  MutableArrayRef<Elf::Shdr> sections() {
    return table<Elf::Shdr>(header().e_shoff, Binary.Sections.size());
  }
  Elf::Shdr *section(const Twine &Name) {
    const ptx::Cubin::Section *Found = Binary.section(Name);
    return Found ? &sections()[Found - Binary.Sections.data()] : nullptr;
  }

  /// Kernels find variables through addresses in constant bank 4. Write ours
  /// there, and drop the relocations that would overwrite them.
  void bindVariables(const std::map<std::string, Range> &Variables) {
    Elf::Shdr *Relocations = section(".rela.nv.constant4");
    const Elf::Shdr *Bank = section(".nv.constant4");
    if (!Relocations || !Bank)
      return;
    const auto Entries = entriesOf<Elf::Rela>(*Relocations);
    const auto Slots = entriesOf<Elf::Addr>(*Bank);
    size_t Kept = 0;
    for (const Elf::Rela &R : Entries) {
      const auto Found =
          Variables.find(Binary.Symbols[R.getSymbol(false)].Name.str());
      if (Found == Variables.end() || R.r_offset / 8 >= Slots.size())
        Entries[Kept++] = R;
      else
        Slots[R.r_offset / 8] = Found->second.Begin + R.r_addend;
    }
    Relocations->sh_size = Kept * sizeof(Elf::Rela);
  }

  void set(ptx::Cubin::Attribute Which, const ptx::Cubin::Symbol &Kernel,
           uint32_t Value) {
    if (const auto At = Binary.locate(Which, Kernel))
      std::memcpy(&Image[*At], &Value, sizeof Value);
  }

  void setRegisters(const ptx::Cubin::Symbol &Kernel, uint32_t Count) {
    set(ptx::Cubin::Attribute::RegisterCount, Kernel, Count);
    // Toolkits before 13 keep a second count in the section's header.
    Elf::Word &Info = sections()[Kernel.Section].sh_info;
    if (Info >> 24)
      Info = (Info & 0xffffff) | Count << 24;
  }

  void replaceText(const ptx::Cubin::Symbol &Kernel, ArrayRef<RawWord> Words,
                   RawWord Padding) {
    Elf::Shdr &Text = sections()[Kernel.Section];
    const uint64_t Start = Text.sh_offset, End = Start + Text.sh_size;
    // A multiple of every later section's alignment.
    const uint64_t Growth = alignTo(Words.size() * Bytes - Text.sh_size, 1024);
    for (Elf::Shdr &S : sections())
      if (S.sh_type == ELF::SHT_SYMTAB)
        for (Elf::Sym &Symbol : entriesOf<Elf::Sym>(S))
          if (Symbol.st_shndx == Kernel.Section &&
              Symbol.getType() == ELF::STT_FUNC &&
              Symbol.st_value + Symbol.st_size == Text.sh_size)
            Symbol.st_size += Growth;
    Text.sh_size += Growth;
    const auto Shift = [&](auto &Offset) {
      Offset += Offset >= End ? Growth : 0;
    };
    for (Elf::Phdr &P : table<Elf::Phdr>(header().e_phoff, header().e_phnum)) {
      if (P.p_offset <= Start && P.p_offset + P.p_filesz >= End) {
        P.p_filesz += Growth;
        P.p_memsz += Growth;
      }
      Shift(P.p_offset);
    }
    for (Elf::Shdr &S : sections())
      Shift(S.sh_offset);
    Shift(header().e_shoff);
    Shift(header().e_phoff);

    std::vector<RawWord> All(Words);
    All.resize((End - Start + Growth) / Bytes, Padding);
    Image.replace(Start, End - Start,
                  reinterpret_cast<const char *>(All.data()),
                  All.size() * Bytes);
  }
};

} // namespace

std::string rebuildCubin(const ptx::Cubin &Binary,
                         const ptx::Cubin::Symbol &Kernel,
                         const PatchedKernel &Patched,
                         const std::map<std::string, Range> &Variables) {
  CubinEditor Edit{Binary, Binary.Image.str()};
  Edit.bindVariables(Variables);
  Edit.setRegisters(Kernel, Patched.Registers);
  if (Patched.StackBytes)
    Edit.set(ptx::Cubin::Attribute::MinStackSize, Kernel, *Patched.StackBytes);
  Edit.replaceText(Kernel, Patched.Text, Patched.Padding);
  return std::move(Edit.Image);
}

} // namespace sdc::sass
