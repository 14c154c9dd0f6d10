#include "report/Verdicts.h"

#include "report/Markup.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetOperations.h"
#include "llvm/ADT/StringExtras.h"

#include <ctime>

using namespace llvm;

namespace sdc::report {

StringRef nameOf(Advice Given) {
  switch (Given) {
  case Advice::Pull:
    return "pull";
  case Advice::Investigate:
    return "investigate";
  case Advice::Watch:
    return "watch";
  }
  llvm_unreachable("unknown advice");
}

/// An ordinal is the last resort: processes may number the GPUs differently.
std::string gpuOf(const LogRecord &R) {
  if (!R.Uuid.empty())
    return R.Uuid;
  return R.Pci.empty() ? "device " + utostr(R.Device) : R.Pci;
}

namespace {

using GpuKey = std::pair<StringRef, std::string>;
using SmSet = std::set<uint64_t>;

/// What the detections of one GPU say.
struct Dossier {
  StringRef Pci;
  /// For each process, kernel and block, the seconds in which it failed.
  std::map<std::tuple<uint64_t, StringRef, StringRef>, std::set<time_t>> Times;
  std::set<StringRef> Kernels;
  /// The multiprocessors that every detection with a place suspects.
  std::optional<SmSet> Common;
  bool HasUnplaced = false;
};

/// On how many GPUs each kernel failed: at all, and on each multiprocessor.
struct Spread {
  std::map<StringRef, std::set<GpuKey>> OfKernel;
  std::map<std::pair<StringRef, uint64_t>, std::set<GpuKey>> OfSm;
};

} // namespace

static time_t secondOf(const std::string &Time) {
  std::tm Parts{};
  return strptime(Time.c_str(), "%Y-%m-%dT%T", &Parts) ? timegm(&Parts) : 0;
}

static SmSet suspectsIn(const LogRecord &R) {
  return R.Sm ? SmSet{*R.Sm, R.OtherSm.value_or(*R.Sm)} : SmSet{};
}

/// One fault stays in its block, whose threads may report it some time apart.
static size_t eventsIn(const Dossier &Gpu) {
  size_t Events = 0;
  for (const std::set<time_t> &Seconds : make_second_range(Gpu.Times))
    Events +=
        count_if(Seconds, [&](time_t At) { return !Seconds.contains(At - 1); });
  return std::max<size_t>(Events, 1);
}

static std::string describeSms(const Dossier &Gpu, size_t Events) {
  if (!Gpu.Common)
    return "with no SM known";
  if (Gpu.Common->empty())
    return "with no SM in common";
  return (Events == 1       ? "on SM "
          : Gpu.HasUnplaced ? "where known on SM "
                            : "all on SM ") +
         join(map_range(*Gpu.Common, [](uint64_t Sm) { return utostr(Sm); }),
              " or ");
}

static GpuVerdict judge(const GpuKey &Key, const Dossier &Gpu, Spread &Job) {
  const size_t Events = eventsIn(Gpu);
  const auto FailsOnlyHere = [&](StringRef Kernel) {
    return Job.OfKernel[Kernel].size() == 1;
  };
  // A race in the first block would favour the same SM on every GPU.
  const auto IsOwnSm = [&](uint64_t Sm) {
    return any_of(Gpu.Kernels, [&](StringRef Kernel) {
      return Job.OfSm[{Kernel, Sm}].size() == 1;
    });
  };
  const bool Recurs = Events > 1,
             HasCulprit =
                 Gpu.Common && !Gpu.HasUnplaced && any_of(*Gpu.Common, IsOwnSm),
             IsPulled = HasCulprit || count_if(Gpu.Kernels, FailsOnlyHere) > 1;
  std::string Evidence = counted(Events, "event");
  if (!Gpu.Kernels.empty())
    Evidence += " in " + counted(Gpu.Kernels.size(), "kernel");
  Evidence += ", " + describeSms(Gpu, Events);
  if (!all_of(Gpu.Kernels, FailsOnlyHere))
    Evidence += "; a kernel fails on other GPUs too";
  return {!Recurs    ? Advice::Watch
          : IsPulled ? Advice::Pull
                     : Advice::Investigate,
          Key.first.str(), Key.second, Gpu.Pci.str(), Evidence};
}

std::vector<GpuVerdict> judgeGpus(ArrayRef<LogRecord> Records) {
  std::map<GpuKey, Dossier> ByGpu;
  Spread Job;
  for (const LogRecord &R : Records) {
    if (R.IsSelfTest)
      continue;
    const GpuKey Key{R.Host, gpuOf(R)};
    Dossier &Gpu = ByGpu[Key];
    Gpu.Pci = R.Pci;
    if (!R.IsDetection)
      continue;
    Gpu.Times[{R.Process, R.Kernel, R.Block}].insert(secondOf(R.Time));
    const SmSet Suspects = suspectsIn(R);
    if (Suspects.empty()) {
      Gpu.HasUnplaced = true;
      continue;
    }
    Gpu.Common = set_intersection(Gpu.Common.value_or(Suspects), Suspects);
    Gpu.Kernels.insert(R.Kernel);
    Job.OfKernel[R.Kernel].insert(Key);
    for (const uint64_t Sm : Suspects)
      Job.OfSm[{R.Kernel, Sm}].insert(Key);
  }
  std::vector<GpuVerdict> Verdicts;
  Verdicts.reserve(ByGpu.size());
  for (const auto &[Key, Gpu] : ByGpu)
    Verdicts.push_back(judge(Key, Gpu, Job));
  std::ranges::stable_sort(Verdicts, {}, &GpuVerdict::Given);
  return Verdicts;
}

} // namespace sdc::report
