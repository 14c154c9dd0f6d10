#include "measure/Running.h"

#include "support/Json.h"
#include "support/Process.h"

using namespace llvm;

namespace sdc {

static Expected<std::vector<Dialogue>>
startAll(const ProgramResult &Program, const std::vector<std::string> &Flags) {
  std::vector<Dialogue> Running;
  for (const BuildResult &Build : Program.Builds) {
    Command What{{Build.Executable}};
    append_range(What.Arguments, Flags);
    SDC_TRY(Started, Dialogue::start(What));
    Running.push_back(std::move(Started));
  }
  return Running;
}

static Expected<ResultLine> finish(Dialogue &Running, const std::string &Name) {
  std::string Last;
  while (const auto Line = Running.readLine())
    Last = *Line;
  if (const int Status = Running.wait())
    return fail(Name + " ended with status " + Twine(Status));
  return readJson(Last, Name, [](const Json &J) -> Expected<ResultLine> {
    ResultLine Result{J.at("hash"), J.at("timed")};
    for (const std::string Type : J.at("allocations"))
      Result.Allocations.push_back(static_cast<ElementType>(
          (find(ElementTypeNames, Type) - ElementTypeNames) %
          std::size(ElementTypeNames)));
    return Result;
  });
}

static Expected<ResultLine> finishAll(const ProgramResult &Program,
                                      std::vector<Dialogue> &Running) {
  for (const Dialogue &One : Running)
    One.endInput();
  SDC_TRY(Plain, finish(Running.front(), Program.Builds.front().Executable));
  for (const auto [Build, One] : drop_begin(zip(Program.Builds, Running))) {
    SDC_TRY(Other, finish(One, Build.Executable));
    if (Other.Hash != Plain.Hash)
      return fail(Program.Name + " gives other bits under the policy " +
                  Build.Name + " than nvcc's build does");
  }
  return Plain;
}

Expected<ResultLine> compareBuilds(const ProgramResult &Program) {
  SDC_TRY(Running, startAll(Program, {"--size=campaign"}));
  return finishAll(Program, Running);
}

static Error measureEnergy(const Gpu &Device, Dialogue &Running,
                           BuildResult &Build) {
  const std::optional<double> Before = joulesUsedBy(Device);
  if (!Before)
    return Error::success();
  Running.writeLine("repeat");
  const std::string Answer = Running.readLine().value_or("");
  const std::optional<double> After = joulesUsedBy(Device);
  return readJson(Answer, Build.Executable, [&](const Json &J) -> Error {
    if (After > Before)
      Build.Joules = (*After - *Before) / J.at("passes").get<double>();
    return Error::success();
  });
}

Error timeBuilds(ProgramResult &Program, unsigned Rounds, const Gpu *Metered) {
  SDC_TRY(Running, startAll(Program, {"--size=timing", "--paced"}));
  for (const auto [Build, One] : zip(Program.Builds, Running))
    if (One.readLine() != "ready")
      return fail(Build.Executable + " failed to start at the timing size");

  using Pass = std::pair<double, std::map<std::string, double>>;
  std::vector<std::vector<Pass>> Passes(Running.size());
  for (unsigned Round = 0; Round < Rounds; ++Round)
    for (const auto [Build, One, OfBuild] :
         zip(Program.Builds, Running, Passes)) {
      One.writeLine("");
      SDC_TRY(Timed, readJson(One.readLine().value_or(""), Build.Executable,
                              [](const Json &J) -> Expected<Pass> {
                                return Pass{J.at("milliseconds"),
                                            J.at("kernels")};
                              }));
      OfBuild.push_back(Timed);
    }
  for (const auto [Build, OfBuild] : zip(Program.Builds, Passes)) {
    sort(OfBuild);
    std::tie(Build.Milliseconds, Build.KernelMilliseconds) =
        OfBuild[Rounds / 2];
  }
  for (const auto [Build, One] : zip(Program.Builds, Running))
    if (Metered)
      SDC_CHECK(measureEnergy(*Metered, One, Build));
  return finishAll(Program, Running).takeError();
}

} // namespace sdc
