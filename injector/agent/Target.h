// One of the program's kernels, and a copy of it that can take faults.
#ifndef SDCOPT_INJECTOR_AGENT_TARGET_H
#define SDCOPT_INJECTOR_AGENT_TARGET_H

#include "injector/Records.h"
#include "injector/agent/Program.h"
#include "injector/sass/Effects.h"

namespace sdc::agent {

class Target {
public:
  virtual ~Target() = default;

  /// The copy, with the program's present `__constant__` data.
  llvm::Expected<CUfunction> load(const Launch &Call, PatchRequest Request,
                                  CUstream Stream);
  /// Fills in the instruction at Place, and the result that the fault chose.
  virtual void describe(uint32_t Place, const Fault &Planted,
                        Trial &Row) const = 0;

  /// The machine instruction at Place; empty at the PTX level.
  virtual std::string textAt(uint32_t /*Place*/) const { return ""; }

  /// What the copy has counted since it was loaded; empty unless profiled.
  llvm::Expected<std::vector<SiteCounts>> profile() const;

  std::string Fingerprint;
  /// Empty unless the trials can name its lines.
  std::string Ptx;
  bool HasAtomics = false;
  /// Nothing at the PTX level, where blocks never run alone.
  std::optional<sass::Meeting> BlocksMeet;
  /// Its instructions for each Unit.
  std::array<uint64_t, std::size(UnitNames)> UnitUses{};
  /// The program's own `__device__` variables in this kernel's module.
  std::map<std::string, Range> Variables;

protected:
  llvm::Error findVariables(const Launch &Call,
                            llvm::ArrayRef<std::string> Names);
  llvm::Error loadImage(const std::string &Image);
  /// Leaves a module for this request in Loaded.
  virtual llvm::Error prepare(const Launch &Call, const PatchRequest &Request,
                              CUstream Stream) = 0;
  static void setPtx(Trial &Row, unsigned Line, llvm::StringRef Text);
  static void setSource(Trial &Row, const std::string &File, unsigned Line);
  static std::optional<Range> variableIn(CUmodule Module,
                                         const std::string &Name);

  std::vector<std::string> Constants;
  bool MakesCalls = false;
  LoadedModule Loaded;

private:
  CUmodule Original = nullptr;
};

/// A `static` kernel's name may stand in several modules.
using Targets = std::vector<std::unique_ptr<Target>>;

llvm::Expected<Targets> findInCubins(const Program &Watched, const Launch &Call,
                                     const Job &Work);
llvm::Expected<Targets> findInPtx(const Launch &Call, const Job &Work);

} // namespace sdc::agent

#endif
