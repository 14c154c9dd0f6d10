// One of the program's kernels: its code, its patched copy, and its lines.
#ifndef SDCOPT_INJECTOR_AGENT_TARGET_H
#define SDCOPT_INJECTOR_AGENT_TARGET_H

#include "injector/Records.h"
#include "injector/Trampolines.h"
#include "injector/agent/Program.h"

namespace sdc::agent {

class Target {
public:
  /// Image must outlive it. Null if Image has no such kernel.
  static llvm::Expected<std::unique_ptr<Target>>
  find(llvm::StringRef Image, const Launch &Call, const Job &Work);

  const std::string &module() const { return Fingerprint; }
  const std::string &ptx() const { return Ptx; }
  bool hasAtomics() const;
  /// The program's own `__device__` variables in this kernel's module.
  const std::map<std::string, Range> &variables() const { return Variables; }

  /// The patched kernel, with the program's present `__constant__` data.
  llvm::Expected<CUfunction> load(const Launch &Call, PatchRequest Request,
                                  CUstream Stream);
  /// Fills in the instruction at Offset, and the result that Pick chose.
  void describe(uint32_t Offset, const Fault &Planted, Trial &Row) const;

private:
  llvm::Error copyConstants(CUstream Stream) const;

  ptx::Cubin Binary;
  const ptx::Cubin::Symbol *Kernel = nullptr;
  std::string Fingerprint, Ptx;
  llvm::SmallVector<llvm::StringRef, 0> PtxText;
  std::vector<ptx::LineRange> PtxLines, SourceLines;
  sass::Listing Instructions;
  CUmodule Original = nullptr;
  std::map<std::string, Range> Variables;

  PatchRequest LoadedFor;
  LoadedModule Loaded;
  CUfunction Patched = nullptr;
};

} // namespace sdc::agent

#endif
