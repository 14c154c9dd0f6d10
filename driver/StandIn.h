// A stand-in for ptxas, for compilers other than nvcc: Triton and clang.
#ifndef SDCOPT_DRIVER_STANDIN_H
#define SDCOPT_DRIVER_STANDIN_H

#include "driver/Compile.h"

namespace sdc::driver {

/// Does what ptxas does with Arguments, to the hardened module, and returns the
/// exit status. Flags of ours come from SDCOPT_FLAGS, and then from Arguments.
llvm::Expected<int> standInForPtxas(llvm::ArrayRef<std::string> Arguments,
                                    Diagnose Tell);

} // namespace sdc::driver

#endif
