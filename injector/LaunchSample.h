// Which of a program's launches take faults. Every kernel has some, spread over
// its launches, and each stands for those around it.
#ifndef SDCOPT_INJECTOR_LAUNCHSAMPLE_H
#define SDCOPT_INJECTOR_LAUNCHSAMPLE_H

#include <cstdint>
#include <map>
#include <string>

namespace sdc {

/// By kernel.
using LaunchCounts = std::map<std::string, uint64_t>;

struct LaunchSample {
  /// Of about Wanted launches, and at least one of each kernel. It depends on
  /// the counts alone, so a plain and a hardened build get the same.
  static LaunchSample of(LaunchCounts Counted, uint64_t Wanted);

  /// Ordinal counts the kernel's launches from 0.
  bool takes(const std::string &Kernel, uint64_t Ordinal) const;
  double standsFor(const std::string &Kernel) const;
  /// 0 if it takes every launch.
  uint64_t size() const;

  /// Empty if it takes every launch.
  LaunchCounts Counted;
  uint64_t MostOfEach = 0;
};

} // namespace sdc

#endif
