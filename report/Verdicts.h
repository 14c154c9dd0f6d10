// What to do about each GPU that a job's logs name, and on what evidence.
#ifndef SDCOPT_REPORT_VERDICTS_H
#define SDCOPT_REPORT_VERDICTS_H

#include "report/Inputs.h"

namespace sdc::report {

/// The most urgent first.
enum class Advice : uint8_t { Pull, Investigate, Watch };

llvm::StringRef nameOf(Advice Given);

struct GpuVerdict {
  Advice Given;
  std::string Host, Gpu, Pci, Evidence;
};

/// Tells a GPU from the others of its host.
std::string gpuOf(const LogRecord &R);

/// In the order of Advice. Self-tests count against no GPU.
std::vector<GpuVerdict> judgeGpus(llvm::ArrayRef<LogRecord> Records);

} // namespace sdc::report

#endif
