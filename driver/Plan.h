// What nvcc is about to do, as its --dryrun tells. nvcc alone can read its
// command line, so we ask it; the steps are only read, and never replayed.
#ifndef SDCOPT_DRIVER_PLAN_H
#define SDCOPT_DRIVER_PLAN_H

#include "llvm/ADT/StringRef.h"

#include <map>
#include <string>
#include <vector>

namespace sdc::driver {

/// What begins each setting and step that nvcc prints.
inline constexpr llvm::StringLiteral StepPrefix = "#$ ";

struct Step {
  /// The program's name, without its folder.
  std::string Tool;
  std::vector<std::string> Arguments;

  bool has(llvm::StringRef Flag) const;
  /// The word after Flag, or empty.
  std::string valueOf(llvm::StringRef Flag) const;
};

/// How ptxas will be run on one PTX file.
struct Assembly {
  /// Empty if the PTX is only embedded or written out.
  std::vector<std::string> Architectures;
  std::vector<std::string> Flags;
  /// The PTX is embedded too.
  bool ShipsPtx = false;
};

struct Plan {
  static Plan parse(llvm::StringRef DryRun);

  /// The last value of each variable of nvcc and its profile.
  std::map<std::string, std::string> Variables;
  /// The lines that set them.
  std::string VariableLines;
  std::vector<Step> Steps;
  /// Where dependencies for make are written; "-" is standard output.
  std::vector<std::string> DependencyFiles;

  std::string variable(const std::string &Name) const;
  size_t count(llvm::StringRef Tool) const;
  /// Where nvcc will find Tool, or empty.
  std::string pathOf(llvm::StringRef Tool) const;

  /// For the output of cicc's runs with `-arch Virtual`. Temporary names differ
  /// from run to run, but all sources of one command are assembled alike.
  Assembly assemblyOfTarget(llvm::StringRef Virtual) const;
  Assembly assemblyOfFile(llvm::StringRef Ptx) const;

  /// The files that the steps write, temporary ones among them.
  std::vector<std::string> outputs() const;
  /// The user's files that hold device code.
  std::vector<std::string> sources() const;
  /// The absolute path of the object that Source is compiled into; empty unless
  /// that is what the command makes.
  std::string objectOf(llvm::StringRef Source) const;
  /// Whether host code is compiled.
  bool compilesHostCode() const;
  /// The user's own .ptx files.
  std::vector<std::string> ptxInputs() const;
  /// The user's own .cubin and .fatbin files.
  std::vector<std::string> binaryInputs() const;
};

/// Whether S compiles the host code of a CUDA source.
bool compilesStub(const Step &S);

/// The file that a run of ptxas reads; empty for other steps.
llvm::StringRef assembledFile(const Step &S);
/// Adds what that run is told.
void addAssembly(const Step &Ptxas, Assembly &Into);

/// Whether Line has the form "#$ NAME=value".
bool setsVariable(llvm::StringRef Line);

/// The file of one of fatbinary's --image arguments; empty for other words.
llvm::StringRef imageFile(llvm::StringRef Word);

} // namespace sdc::driver

#endif
