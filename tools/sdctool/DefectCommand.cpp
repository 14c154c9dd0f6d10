#include "tools/sdctool/DefectCommand.h"

#include "support/Files.h"

#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace sdc {

void addDefectOptions(CLI::App &Inject, DefectPlan &Into) {
  static constexpr StringRef Spellings[] = {"f32",    "f64",    "tensor",
                                            "int",    "fp32",   "fp64",
                                            "single", "double", "integer"};
  static constexpr Unit Meanings[] = {
      Unit::Single, Unit::Double, Unit::Tensor, Unit::Integer, Unit::Single,
      Unit::Double, Unit::Single, Unit::Double, Unit::Integer};
  const std::string Group = "With --fault defect";
  Inject
      .add_option("--sm", Into.Multiprocessor,
                  "The faulty multiprocessor (default: drawn for each trial)")
      ->group(Group);
  Inject.add_option("--lane", Into.Lane, "Its one faulty lane (default: all)")
      ->check(CLI::Range(0, 31))
      ->group(Group);
  Inject
      .add_option_function<size_t>(
          "--unit", [&Into](size_t At) { Into.In = Meanings[At]; },
          "Its faulty unit (default: the floating-point one with the most "
          "instructions)")
      ->type_name("")
      ->transform(oneOf(Spellings))
      ->group(Group);
  Inject
      .add_option("--rate", Into.Rates,
                  "The share of its results that are wrong (default: 1). Each "
                  "of several gets all the trials")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::Range(1e-9, 1.0))
      ->group(Group);
}

Error refuseMixedOptions(const CLI::App &Inject, const Settings &Asked) {
  const bool IsDefect = Asked.Model == FaultModel::Defect;
  if (!IsDefect && !Inject.count("--output"))
    return fail("--output is required");
  for (const char *Name : {"--sm", "--lane", "--unit", "--rate"})
    if (!IsDefect && Inject.count(Name))
      return fail(Twine(Name) + " needs --fault defect");
  for (const char *Name : {"--kernel", "--share", "--output-type",
                           "--kernel-version", "--whole-program", "--launches",
                           "--whole-grid", "--shard", "--stall-after"})
    if (IsDefect && Inject.count(Name))
      return fail(Twine(Name) + " does not go with --fault defect");
  if (IsDefect && Asked.Where != Level::Sass)
    return fail("--fault defect needs --level sass");
  if (Asked.WholeProgram && Asked.Kind == Version::Rehearsed)
    return fail("--whole-program cannot follow a rehearsal");
  return Error::success();
}

Error injectDefects(const CLI::App &Inject, CampaignPlan Plan,
                    const DefectPlan &Wanted) {
  SDC_TRY(Scratch, ScratchFolder::create());
  if (!Inject.count("--trials"))
    Plan.Asked.Trials = 1;
  if (Plan.Folder.empty())
    Plan.Folder = Scratch.path();
  else
    Plan.LogPath = Plan.Folder + "/detections.jsonl";
  for (const std::string &Path :
       {defectsPath(Plan.Folder), descriptionPath(Plan.Folder)})
    if (sys::fs::exists(Path))
      return fail(Path + " exists; choose another folder, or remove it");
  SDC_CHECK(refuseOverwrite(Plan.outputs(), filesNamedBy(Plan.Asked.Command)));
  SDC_TRY(Results, runDefects(Plan, Wanted));
  outs() << formatDefectsTable(Results);
  return Error::success();
}

} // namespace sdc
