// Which GPUs failed checks, from the logs of any number of processes.
#include "report/Page.h"
#include "report/Verdicts.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace sdc::report {

/// A cell names this many ranks or SMs, and counts the rest.
static constexpr size_t MostListed = 8;

namespace {

/// The records of one GPU.
struct Suspect {
  const LogRecord *Any = nullptr;
  /// A count is cumulative, so each process's largest one is its total.
  std::map<std::pair<uint64_t, uint64_t>, uint64_t> ByProcess;
  std::set<uint64_t> Ranks, Sms;
  std::set<StringRef> Times;

  void add(const LogRecord &R) {
    Any = &R;
    uint64_t &Count = ByProcess[{R.Process, R.Device}];
    Count = std::max(Count, R.Count);
    if (R.Rank)
      Ranks.insert(*R.Rank);
    if (R.Sm)
      Sms.insert(*R.Sm);
    Times.insert(R.Time);
  }

  uint64_t failures() const {
    uint64_t Sum = 0;
    for (const uint64_t Count : make_second_range(ByProcess))
      Sum = SaturatingAdd(Sum, Count);
    return Sum;
  }
};

} // namespace

static std::string listed(const std::set<uint64_t> &Numbers) {
  std::vector<std::string> Words;
  for (const uint64_t Number : Numbers)
    if (Words.size() < MostListed)
      Words.push_back(utostr(Number));
  if (Numbers.size() > MostListed)
    Words.push_back("and " + whole(Numbers.size() - MostListed) + " more");
  return Words.empty() ? "–" : join(Words, ", ");
}

static Markup describeGpus(ArrayRef<const LogRecord *> Records) {
  std::map<std::pair<StringRef, std::string>, Suspect> ByGpu;
  for (const LogRecord *R : Records)
    ByGpu[{R->Host, gpuOf(*R)}].add(*R);
  std::vector<std::pair<uint64_t, const Suspect *>> Worst;
  std::set<StringRef> Hosts;
  uint64_t Total = 0;
  for (const Suspect &Gpu : make_second_range(ByGpu)) {
    Worst.emplace_back(Gpu.failures(), &Gpu);
    Total = SaturatingAdd(Total, Worst.back().first);
    Hosts.insert(Gpu.Any->Host);
  }
  sort(Worst, [](const auto &A, const auto &B) {
    return std::pair(B.first, A.second->Any) <
           std::pair(A.first, B.second->Any);
  });

  Table Gpus({"Host", "GPU", ">Failed checks", "", ">Processes", "Ranks", "SMs",
              ">First and last (UTC)"});
  for (const auto &[Failures, Gpu] : Worst) {
    const LogRecord &R = *Gpu->Any;
    const double Share = Failures / std::max<double>(Worst.front().first, 1);
    Gpus.add(
        {tag("b", R.Host),
         tag("code", gpuOf(R)) +
             tag("div", {{"class", "hint"}},
                 R.GpuName + (R.Pci.empty() ? "" : " at " + R.Pci)),
         whole(Failures), tag("div", {{"class", "bars"}}, bar(Share, "failed")),
         whole(Gpu->ByProcess.size()), listed(Gpu->Ranks), listed(Gpu->Sms),
         tag("div", *Gpu->Times.begin()) + tag("div", *Gpu->Times.rbegin())});
  }
  return tag("p", counted(Total, "failed check") + " on " +
                      counted(Worst.size(), "GPU") + " in " +
                      counted(Hosts.size(), "host") + ".") +
         Gpus.markup();
}

/// A place that fails on many GPUs points at the program rather than at them.
static Markup describePlaces(ArrayRef<const LogRecord *> Records) {
  struct Place {
    uint64_t Reports = 0;
    std::set<std::pair<StringRef, std::string>> Gpus;
  };
  std::map<std::pair<StringRef, std::string>, Place> ByPlace;
  for (const LogRecord *R : Records) {
    if (!R->IsDetection)
      continue;
    Place &Failures = ByPlace[{
        R->Kernel, R->Source + (R->Line ? ":" + utostr(*R->Line) : "")}];
    ++Failures.Reports;
    Failures.Gpus.emplace(R->Host, gpuOf(*R));
  }
  Table Places({"Kernel", "Source", ">Reports", ">GPUs"});
  for (const auto &[Where, Failures] : ByPlace)
    Places.add({Where.first.empty() ? "unknown" : tag("code", Where.first),
                Where.second, whole(Failures.Reports),
                whole(Failures.Gpus.size())});
  return ByPlace.empty() ? Markup() : Places.markup();
}

static Markup describeVerdicts(ArrayRef<LogRecord> Records) {
  Table Rows({"Advice", "Host", "GPU", "Evidence"});
  for (const GpuVerdict &Verdict : judgeGpus(Records))
    Rows.add({tag("b", nameOf(Verdict.Given)), Verdict.Host,
              tag("code", Verdict.Gpu), Verdict.Evidence});
  return Rows.markup();
}

Markup describeDetections(ArrayRef<LogRecord> Records) {
  std::vector<const LogRecord *> Real, Forced;
  for (const LogRecord &R : Records)
    (R.IsSelfTest ? Forced : Real).push_back(&R);
  Markup Result;
  if (!Real.empty())
    Result +=
        describeVerdicts(Records) + describeGpus(Real) + describePlaces(Real);
  else if (!Forced.empty())
    Result += tag("p", "No check failed, except in self-tests.");
  if (!Forced.empty())
    Result += fold("Self-tests, which say nothing against a GPU",
                   describeGpus(Forced), Real.empty());
  return Result;
}

} // namespace sdc::report
