// Reads a cubin, and all that the tools look up in one.
#include "driver/Audit.h"
#include "fuzz/Fuzzer.h"
#include "ptx/Cubin.h"

using namespace llvm;

Error sdc::fuzz(StringRef Input) {
  SDC_TRY(Binary, ptx::Cubin::read(Input));
  for (const ptx::Cubin::Symbol &S : Binary.Symbols)
    Binary.valueOf(ptx::Cubin::Attribute::RegisterCount, S);
  for (const StringRef Table : {ptx::PtxLineTable, ptx::SourceLineTable})
    for (const ptx::LineRange &Range : ptx::readLineTable(Binary, Table))
      assert(Range.Section < Binary.Sections.size());
  ptx::embeddedPtx(Binary);
  return driver::auditImage(Input, "input").takeError();
}
