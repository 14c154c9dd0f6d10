// A cubin's line tables are DWARF, with relocations that LLVM does not know.
#include "ptx/Cubin.h"

#include "llvm/DebugInfo/DWARF/DWARFContext.h"
#include "llvm/DebugInfo/DWARF/DWARFDebugLine.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace sdc::ptx {

/// The table's bytes, with each address as its section and then its offset.
static std::string relocated(const Cubin &Binary, const Cubin::Section &Table) {
  std::string Data = Table.Data.str();
  for (const Cubin::Relocation &R : Binary.Relocations) {
    if (&Binary.Sections[R.Section] != &Table || Data.size() < 8 ||
        R.Offset > Data.size() - 8)
      continue;
    const Cubin::Symbol &Target = Binary.Symbols[R.Symbol];
    char *Field = &Data[R.Offset];
    support::endian::write64le(Field, (uint64_t{Target.Section} << 32) +
                                          Target.Value + R.Addend +
                                          support::endian::read64le(Field));
  }
  return Data;
}

std::vector<LineRange> readLineTable(const Cubin &Binary, StringRef Table) {
  std::vector<LineRange> Ranges;
  const Cubin::Section *Section = Binary.section(Table);
  if (!Section)
    return Ranges;
  const std::string Data = relocated(Binary, *Section);
  DWARFDataExtractor Extractor(Data, /*IsLittleEndian=*/true, 8);
  const auto Context =
      DWARFContext::create(StringMap<std::unique_ptr<MemoryBuffer>>(), 8, true);
  // NVIDIA's extensions, which describe inlining, draw complaints.
  const auto Ignore = [](Error Complaint) {
    consumeError(std::move(Complaint));
  };
  for (uint64_t Offset = 0; Offset < Data.size();) {
    DWARFDebugLine::LineTable Lines;
    const uint64_t Start = Offset;
    if (errorToBool(
            Lines.parse(Extractor, &Offset, *Context, nullptr, Ignore)) ||
        Offset <= Start)
      break;
    for (size_t I = 0; I + 1 < Lines.Rows.size(); ++I) {
      const DWARFDebugLine::Row &Row = Lines.Rows[I];
      const uint64_t Begin = Row.Address.Address,
                     End = Lines.Rows[I + 1].Address.Address;
      if (Row.EndSequence || Begin >= End || Hi_32(Begin) != Hi_32(End) ||
          Hi_32(Begin) >= Binary.Sections.size())
        continue;
      LineRange Range{Hi_32(Begin), Lo_32(Begin), Lo_32(End), Row.Line};
      if (Table == SourceLineTable)
        Lines.getFileNameByIndex(
            Row.File, "",
            DILineInfoSpecifier::FileLineInfoKind::AbsoluteFilePath,
            Range.File);
      Ranges.push_back(std::move(Range));
    }
  }
  return Ranges;
}

} // namespace sdc::ptx
