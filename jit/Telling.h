// Warnings, each given once in a process.
#ifndef SDCOPT_JIT_TELLING_H
#define SDCOPT_JIT_TELLING_H

#include <string>
#include <vector>

namespace sdc::jit {

void warnOnce(const std::string &Text);

/// Names those of the kernels that have not been named yet.
void warnOfPlain(const std::vector<std::string> &Kernels,
                 const std::string &Cause);

} // namespace sdc::jit

#endif
