// Reads what compilers give and the driver takes. The library goes into every
// process of a job, so it does without LLVM.
#ifndef SDCOPT_JIT_IMAGES_H
#define SDCOPT_JIT_IMAGES_H

#include <string>
#include <string_view>
#include <vector>

namespace sdc::jit {

bool isCubin(std::string_view Image);
/// The driver is told no size. Empty unless a cubin starts there.
std::string_view cubinAt(const void *Start);
/// Empty unless it is PTX with functions, and without sdcopt's handler.
std::string_view plainPtxIn(std::string_view Text);

std::vector<std::string> kernelsOf(std::string_view Cubin);
/// As a report shows it.
std::string shownName(const std::string &Kernel);

/// Empty if it cannot be read.
std::string contentsOf(const char *Path);

} // namespace sdc::jit

#endif
