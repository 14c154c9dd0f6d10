#include "jit/Images.h"

#include "runtime/Mailbox.h"
#include "runtime/Messages.h"

#include <algorithm>
#include <cstring>
#include <cxxabi.h>
#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace sdc::jit {

/// Zeros if it does not lie within the image.
template <typename Record>
static Record recordAt(std::string_view Image, size_t Offset) {
  Record Read = {};
  if (Offset <= Image.size() && sizeof Read <= Image.size() - Offset)
    std::memcpy(&Read, Image.data() + Offset, sizeof Read);
  return Read;
}

static Elf64_Shdr sectionOf(std::string_view Image, size_t Index) {
  return recordAt<Elf64_Shdr>(Image, recordAt<Elf64_Ehdr>(Image, 0).e_shoff +
                                         Index * sizeof(Elf64_Shdr));
}

bool isCubin(std::string_view Image) {
  return Image.starts_with(ELFMAG) &&
         recordAt<Elf64_Ehdr>(Image, 0).e_machine == EM_CUDA;
}

std::string_view cubinAt(const void *Start) {
  const char *Bytes = static_cast<const char *>(Start);
  if (!Bytes || std::strncmp(Bytes, ELFMAG, SELFMAG) != 0 ||
      !isCubin({Bytes, sizeof(Elf64_Ehdr)}))
    return {};
  // CUDA's tools put both tables after the sections.
  const auto Head = recordAt<Elf64_Ehdr>({Bytes, sizeof(Elf64_Ehdr)}, 0);
  return {Bytes, std::max(Head.e_shoff + Head.e_shnum * Head.e_shentsize,
                          Head.e_phoff + Head.e_phnum * Head.e_phentsize)};
}

std::string_view plainPtxIn(std::string_view Text) {
  Text = Text.substr(0, Text.find('\0'));
  const auto Has = [&](const char *Word) {
    return Text.find(Word) != Text.npos;
  };
  return Has(".version") && (Has(".entry") || Has(".func")) &&
                 !Has(SDCOPT_MAILBOX_SYMBOL)
             ? Text
             : "";
}

std::vector<std::string> kernelsOf(std::string_view Cubin) {
  constexpr unsigned char IsEntry = 0x10;
  std::vector<std::string> Names;
  for (size_t At = 0; At < recordAt<Elf64_Ehdr>(Cubin, 0).e_shnum; ++At) {
    const Elf64_Shdr Table = sectionOf(Cubin, At);
    if (Table.sh_type != SHT_SYMTAB || Table.sh_size > Cubin.size())
      continue;
    for (size_t Offset = 0; Offset < Table.sh_size;
         Offset += sizeof(Elf64_Sym)) {
      const auto Symbol = recordAt<Elf64_Sym>(Cubin, Table.sh_offset + Offset);
      const size_t Name =
          sectionOf(Cubin, Table.sh_link).sh_offset + Symbol.st_name;
      if (ELF64_ST_TYPE(Symbol.st_info) == STT_FUNC && Symbol.st_shndx &&
          Symbol.st_other & IsEntry && Name < Cubin.size())
        Names.emplace_back(Cubin.substr(Name, Cubin.find('\0', Name) - Name));
    }
  }
  return Names;
}

std::string shownName(const std::string &Kernel) {
  constexpr size_t LongestName = 1000;
  // Otherwise a kernel `f` would be taken for the type `float`.
  char *Demangled =
      Kernel.starts_with("_Z")
          ? abi::__cxa_demangle(Kernel.c_str(), nullptr, nullptr, nullptr)
          : nullptr;
  std::string Shown = Demangled ? Demangled : Kernel;
  std::free(Demangled);
  Shown.resize(std::min(Shown.size(), LongestName));
  sdcopt_runtime_v2::makePrintable(Shown.data());
  return Shown;
}

std::string contentsOf(const char *Path) {
  const int File = Path ? open(Path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
  if (File < 0)
    return "";
  // This leaves the contents of a pipe to whoever it is meant for.
  struct stat Status = {};
  fstat(File, &Status);
  std::string Contents(S_ISREG(Status.st_mode) ? Status.st_size : 0, 0);
  if (Contents.empty() || pread(File, Contents.data(), Contents.size(), 0) !=
                              static_cast<ssize_t>(Contents.size()))
    Contents.clear();
  close(File);
  return Contents;
}

} // namespace sdc::jit
