#include "injector/LaunchSample.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>
#include <numbers>

using namespace llvm;

namespace sdc {

LaunchSample LaunchSample::of(LaunchCounts Counted, uint64_t Wanted) {
  auto Sizes = to_vector(make_second_range(Counted));
  sort(Sizes);
  // Kernels with few launches leave their part to the others.
  for (const auto [Index, Size] : enumerate(Sizes)) {
    const uint64_t Part =
        std::max<uint64_t>(Wanted / (Sizes.size() - Index), 1);
    if (Size > Part)
      return {std::move(Counted), Part};
    Wanted -= std::min(Wanted, Size);
  }
  return {};
}

double LaunchSample::standsFor(const std::string &Kernel) const {
  const auto Found = Counted.find(Kernel);
  return Found == Counted.end() || Found->second <= MostOfEach
             ? 1
             : static_cast<double>(Found->second) / MostOfEach;
}

/// One of each stretch, placed by the golden ratio, which follows no period of
/// the program.
bool LaunchSample::takes(const std::string &Kernel, uint64_t Ordinal) const {
  const auto Found = Counted.find(Kernel);
  if (Found == Counted.end() || Ordinal >= Found->second)
    return Counted.empty();
  __extension__ using Wide = unsigned __int128;
  const uint64_t All = Found->second, Taken = std::min(All, MostOfEach),
                 Stretch = ((Wide{Ordinal} + 1) * Taken - 1) / All,
                 First = Wide{Stretch} * All / Taken,
                 End = (Wide{Stretch} + 1) * All / Taken;
  const double Place = std::fmod(0.5 + Stretch * std::numbers::phi, 1);
  return Ordinal == First + static_cast<uint64_t>(Place * (End - First));
}

uint64_t LaunchSample::size() const {
  uint64_t Sum = 0;
  for (const uint64_t Count : make_second_range(Counted))
    Sum += std::min(Count, MostOfEach);
  return Sum;
}

} // namespace sdc
