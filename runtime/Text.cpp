#include "runtime/Text.h"

#include <sstream>

namespace sdc {

static const unsigned char Headers[] = {
#include "HostRuntime.inc"
};

// The 3 marks a system header, which no warning flag of the user's reaches. The
// pragmas undo any that the user's code left in force.
static const char Prologue[] = R"(
# 1 "sdcopt-runtime.h" 3
#pragma pack(push, 8)
#ifndef __clang__
#pragma GCC push_options
#pragma GCC reset_options
#endif
#if __cplusplus < 201103L
#define nullptr __null
#endif
)";

static const char Epilogue[] = R"(
#ifndef __clang__
#pragma GCC pop_options
#endif
#pragma pack(pop)
)";

std::string hostRuntimeText(std::string_view Unit) {
  std::string Text = Prologue;
  // The macro that chose the default stream went with the preprocessing.
  if (Unit.find(" cudaLaunchKernel_ptsz(") != std::string_view::npos)
    Text += "#define SDCOPT_PER_THREAD_STREAM\n";
  // So did the one that gives CUDA's version.
  if (const size_t At = Unit.find(" cudaGraphAddNode("); At != Unit.npos) {
    Text += "#define SDCOPT_HAS_ADD_NODE\n";
    if (Unit.find("cudaGraphEdgeData", At) < Unit.find(';', At))
      Text += "#define SDCOPT_ADD_NODE_TAKES_EDGES\n";
  }
  std::istringstream Lines(reinterpret_cast<const char *>(Headers));
  // What the headers include is there already: each other, and CUDA's own.
  for (std::string Line; std::getline(Lines, Line);)
    if (!Line.starts_with("#include"))
      Text.append(Line).push_back('\n');
  return Text + Epilogue;
}

} // namespace sdc
