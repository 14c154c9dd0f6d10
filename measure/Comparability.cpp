#include "measure/Comparability.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

using namespace llvm;

namespace sdc {

SetVector<StringRef> injectedKernels(const Campaign &Results) {
  SetVector<StringRef> Names;
  for (const LaunchRecord &Launch : Results.Launches)
    if (Launch.Declined.empty())
      Names.insert(Launch.Kernel);
  return Names;
}

bool detectedFaults(const Campaign &Results) {
  return any_of(Results.Trials, [](const Trial &Row) {
    return Row.Result == Outcome::Detected;
  });
}

static std::map<StringRef, unsigned> declinedLaunches(const Campaign &Results) {
  std::map<StringRef, unsigned> ByKernel;
  for (const LaunchRecord &Launch : Results.Launches)
    if (!Launch.Declined.empty())
      ++ByKernel[Launch.Kernel];
  return ByKernel;
}

static bool isSample(const Campaign &Results) {
  return any_of(Results.Launches, [](const LaunchRecord &Launch) {
    return Launch.StandsFor > 1;
  });
}

std::string mismatchOf(const Campaign &Plain, const Campaign &Hardened) {
  const Settings &A = Plain.Asked, &B = Hardened.Asked;
  if (A == B && Plain.Trials == Hardened.Trials)
    return "they are the same campaign";
  if (A.Where != B.Where || A.Model != B.Model ||
      A.WholeProgram != B.WholeProgram || A.Check.empty() != B.Check.empty())
    return "their levels, fault models or ways of judging differ";
  if (A.LaunchLimit != B.LaunchLimit ||
      (A.Launches != B.Launches && (isSample(Plain) || isSample(Hardened))))
    return "they sampled different launches";
  if (A.Share != 1 || B.Share != 1)
    return "only a share of the instructions took faults";
  const auto InPlain = injectedKernels(Plain),
             InHardened = injectedKernels(Hardened);
  if (InPlain.size() != InHardened.size() ||
      !all_of(InPlain,
              [&](StringRef Name) { return InHardened.contains(Name); }))
    return "different kernels took faults";
  // A declined launch counts no executions, so its SDCs would seem removed.
  auto Before = declinedLaunches(Plain), After = declinedLaunches(Hardened);
  for (const StringRef Kernel : InPlain)
    if (Before[Kernel] != After[Kernel])
      return "different launches of " + demangle(Kernel) + " took faults";
  if (detectedFaults(Plain))
    return "the first detected faults, so it is not of nvcc's build";
  return "";
}

bool haveSameArguments(const Campaign &Plain, const Campaign &Hardened) {
  return equal(drop_begin(Plain.Asked.Command),
               drop_begin(Hardened.Asked.Command));
}

bool errorsCompare(const Campaign &Plain, const Campaign &Hardened) {
  // The last type repeats, so "f32" says what "f32,f32" says.
  const auto TypesOf = [](const Campaign &Results) {
    ArrayRef<ElementType> Types = Results.Asked.OutputTypes;
    while (Types.size() > 1 && Types.back() == Types.drop_back().back())
      Types = Types.drop_back();
    return Types;
  };
  return Plain.Asked.WholeProgram || TypesOf(Plain) == TypesOf(Hardened);
}

std::string describeSample(const Campaign &Results) {
  double All = 0;
  size_t Alone = 0;
  for (const LaunchRecord &Launch : Results.Launches) {
    All += Launch.StandsFor;
    Alone += Launch.ByBlock;
  }
  SmallVector<std::string> Parts;
  if (isSample(Results))
    Parts.push_back(formatv("the faults are from a sample of {0} of {1:F0} "
                            "launches, which stand for the rest",
                            Results.Launches.size(), All));
  if (Results.Asked.LaunchLimit)
    Parts.push_back(formatv("launches after the first {0} are left out",
                            Results.Asked.LaunchLimit));
  if (Alone)
    Parts.push_back(formatv("in {0} launches, the block with the fault was "
                            "replayed alone, as if it ran last",
                            Alone));
  return join(Parts, "; ");
}

std::vector<std::string> caveatsOf(const Campaign &Plain,
                                   const Campaign &Hardened) {
  std::vector<std::string> Caveats;
  const Settings &A = Plain.Asked;
  if (!A.Kernels.empty())
    Caveats.push_back("`all` is only the kernels that match '" + A.Kernels +
                      "'");
  for (const auto &[Kernel, Launches] : declinedLaunches(Plain))
    Caveats.push_back("`all` leaves out the declined launches of " +
                      demangle(Kernel));
  if (const std::string Sample = describeSample(Plain); !Sample.empty())
    Caveats.push_back(Sample);
  if (!haveSameArguments(Plain, Hardened))
    Caveats.emplace_back("the programs' arguments differ; coverage holds only "
                         "for the same input");
  if (!errorsCompare(Plain, Hardened))
    Caveats.emplace_back(
        "the campaigns differ in --output-type, so severe SDCs "
        "are not compared");
  return Caveats;
}

} // namespace sdc
