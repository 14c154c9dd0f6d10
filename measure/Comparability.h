// Whether two campaigns differ in the build alone, as coverage assumes.
#ifndef SDCOPT_MEASURE_COMPARABILITY_H
#define SDCOPT_MEASURE_COMPARABILITY_H

#include "injector/Results.h"

#include "llvm/ADT/SetVector.h"

namespace sdc {

/// Those of which some launch took faults, by their mangled names.
llvm::SetVector<llvm::StringRef> injectedKernels(const Campaign &Results);

/// If so, the campaign is not of nvcc's build.
bool detectedFaults(const Campaign &Results);

/// Empty if the two campaigns can be compared.
std::string mismatchOf(const Campaign &Plain, const Campaign &Hardened);

/// Whether both ran their programs with the same arguments.
bool haveSameArguments(const Campaign &Plain, const Campaign &Hardened);

/// Whether both measured the errors of their SDCs in the same way.
bool errorsCompare(const Campaign &Plain, const Campaign &Hardened);

/// What a reader of their coverage must know.
std::vector<std::string> caveatsOf(const Campaign &Plain,
                                   const Campaign &Hardened);

/// What a sample of launches leaves out; empty if all were taken.
std::string describeSample(const Campaign &Results);

} // namespace sdc

#endif
