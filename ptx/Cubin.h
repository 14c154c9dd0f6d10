// Reads the ELF files that ptxas writes.
#ifndef SDCOPT_PTX_CUBIN_H
#define SDCOPT_PTX_CUBIN_H

#include "support/Error.h"

#include "llvm/ADT/ArrayRef.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace sdc::ptx {

inline constexpr unsigned MachineInstructionBytes = 16;

/// Points into the image that it was read from.
struct Cubin {
  struct Section {
    llvm::StringRef Name, Data;
    uint64_t Offset = 0, Size = 0;
  };
  struct Symbol {
    llvm::StringRef Name;
    unsigned Section = 0;
    uint64_t Value = 0, Size = 0;
    bool IsFunction = false, IsVariable = false, IsKernel = false;
  };
  struct Relocation {
    /// The section that it changes, and where.
    unsigned Section = 0;
    uint64_t Offset = 0;
    unsigned Symbol = 0;
    int64_t Addend = 0;
  };
  /// One of the per-function values in `.nv.info`.
  enum class Attribute : uint8_t { MinStackSize = 0x12, RegisterCount = 0x2f };

  static llvm::Expected<Cubin> read(llvm::StringRef Image);

  const Section *section(const llvm::Twine &Name) const;
  const Symbol *function(llvm::StringRef Name) const;
  /// Where in the image the function's 32-bit value stands.
  std::optional<size_t> locate(Attribute Which, const Symbol &Function) const;
  /// Zero if the function has no such value.
  unsigned valueOf(Attribute Which, const Symbol &Function) const;

  llvm::StringRef Image;
  /// 90 for sm_90.
  unsigned Architecture = 0;
  std::vector<Section> Sections;
  std::vector<Symbol> Symbols;
  std::vector<Relocation> Relocations;

private:
  std::map<llvm::StringRef, size_t> FunctionsByName;
  std::map<std::pair<Attribute, size_t>, size_t> AttributeOffsets;
  void indexAttributes();
};

/// The line tables that `-lineinfo` adds: to the PTX, and to the source.
inline constexpr llvm::StringLiteral PtxLineTable = ".nv_debug_line_sass",
                                     SourceLineTable = ".debug_line";

struct LineRange {
  /// The `.text` section, and offsets in it.
  unsigned Section = 0;
  uint64_t Begin = 0, End = 0;
  unsigned Line = 0;
  std::string File;
};

/// Empty if the cubin lacks that table.
std::vector<LineRange> readLineTable(const Cubin &Binary,
                                     llvm::StringRef Table);

/// The PTX that `-lineinfo` embeds, with its lines in place; or empty.
std::string embeddedPtx(const Cubin &Binary);

} // namespace sdc::ptx

#endif
