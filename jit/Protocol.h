// What `sdctool run`, the library that it loads into a program, and the
// stand-ins for ptxas agree on.
#ifndef SDCOPT_JIT_PROTOCOL_H
#define SDCOPT_JIT_PROTOCOL_H

namespace sdc::jit {

inline constexpr char LibraryName[] = "libsdc_jit.so";

/// The environment variable that gives the run's folder.
inline constexpr char FolderVariable[] = "SDCOPT_RUN";

/// The stand-in, in that folder, that the library runs. Its arguments are the
/// release of the compiler that it replaces, that compiler's file, the source's
/// name, and then ptxas's flags. It reads PTX, and writes a cubin.
inline constexpr char LibraryStandIn[] = "library-ptxas";

/// It writes this instead if a failure must stop the compilation.
inline constexpr char StopWord[] = "stop";

} // namespace sdc::jit

#endif
