// The host runtime as source text, for the driver to paste.
#ifndef SDCOPT_RUNTIME_TEXT_H
#define SDCOPT_RUNTIME_TEXT_H

#include <string>
#include <string_view>

namespace sdc {

/// C++ to follow Unit, a translation unit that nvcc has preprocessed.
std::string hostRuntimeText(std::string_view Unit);

} // namespace sdc

#endif
