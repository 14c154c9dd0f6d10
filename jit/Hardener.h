// Has a module hardened and assembled, in a process of its own.
#ifndef SDCOPT_JIT_HARDENER_H
#define SDCOPT_JIT_HARDENER_H

#include "jit/Rebinding.h"

#include <string>
#include <vector>

namespace sdc::jit {

/// How a compiler would assemble a module.
struct Recipe {
  Provider Compiler;
  /// As in "13.0".
  std::string Release;
  std::string Source;
  std::vector<std::string> Flags;
};

struct Hardening {
  /// Empty if it failed.
  std::string Cubin;
  std::string Cause;
  /// Under --sdc-strict, the plain code must not run instead.
  bool MustStop = false;
};

Hardening hardenPtx(std::string_view Ptx, const Recipe &How);

/// From a library's function that gives its major and minor version.
std::string releaseOf(Provider From, const char *Function);

/// What NVRTC or nvJitLink, given Options, tells its own ptxas.
std::vector<std::string> ptxasFlagsFor(const std::vector<std::string> &Options);

/// Tells why Kernels stay plain, or why there are none. False in that case.
bool goesOnWithout(const Hardening &Failed,
                   const std::vector<std::string> &Kernels);

} // namespace sdc::jit

#endif
