#include "passes/interface/Options.h"

#include "passes/interface/Profile.h"
#include "predictor/Model.h"
#include "runtime/BudgetText.h"

#include "llvm/Support/Regex.h"

#include <cmath>

using namespace llvm;

namespace sdc {

Error validate(const HardenOptions &Options) {
  if (Options.Coverage && !usesModel(Options.Protect))
    return fail("a coverage applies to the policies sdc and severe, not to " +
                nameOf(Options.Protect));
  if (Options.Budget && !usesModel(Options.Protect))
    return fail("a budget applies to the policies sdc and severe, not to " +
                nameOf(Options.Protect));
  if (Options.Budget && Options.Coverage)
    return fail("give a coverage or a budget, not both");
  if (Options.RunBudget && Options.OneVersion)
    return fail(
        "a run budget needs plain versions of the kernels, so not just one");
  if (!Options.ProfilePath.empty())
    SDC_CHECK(Profile::load(Options.ProfilePath).takeError());
  if (Options.ModelPath.empty())
    return Error::success();
  return Model::load(Options.ModelPath).takeError();
}

static Error setPolicy(HardenOptions &Options, StringRef Value) {
  const StringRef *Found = find(PolicyNames, Value);
  if (Found == std::end(PolicyNames))
    return fail("expected sdc, severe, full or none, not '" + Value + "'");
  Options.Protect = static_cast<Policy>(Found - PolicyNames);
  return Error::success();
}

static Error setTolerance(HardenOptions &Options, StringRef Value) {
  if (Value.getAsDouble(Options.Tolerance) ||
      !std::isfinite(Options.Tolerance) || Options.Tolerance < 0)
    return fail("expected a relative error such as 0.01, not '" + Value + "'");
  return Error::success();
}

static Error setCoverage(HardenOptions &Options, StringRef Value) {
  double Share = 0;
  if (Value.getAsDouble(Share) || !(Share > 0 && Share <= 1))
    return fail("expected a share above 0 and at most 1, not '" + Value + "'");
  Options.Coverage = Share;
  return Error::success();
}

static Error setBudget(HardenOptions &Options, StringRef Value) {
  double Ratio = 0;
  if (Value.getAsDouble(Ratio) || !(Ratio > 1 && std::isfinite(Ratio)))
    return fail("expected a time ratio above 1, such as 1.2, not '" + Value +
                "'");
  Options.Budget = Ratio;
  return Error::success();
}

static Error setRunBudget(HardenOptions &Options, StringRef Value) {
  Options.RunBudget = sdcopt_runtime_v2::parseBudget(Value.str().c_str());
  if (Options.RunBudget < 0)
    return fail("expected " SDCOPT_BUDGET_FORMS ", not '" + Value + "'");
  return Error::success();
}

static Error setVersions(HardenOptions &Options, StringRef Value) {
  if (Value != "all" && Value != "twins" && Value != "one")
    return fail("expected all, twins or one, not '" + Value + "'");
  Options.OneVersion = Value == "one";
  Options.Rehearses = Value == "all";
  return Error::success();
}

static Error setRaces(HardenOptions &Options, StringRef Value) {
  if (Value != "any" && Value != "own")
    return fail("expected own or any, not '" + Value + "'");
  Options.AnyLoadMayRace = Value == "any";
  return Error::success();
}

static Error setCheck(HardenOptions &Options, StringRef Value) {
  if (Value != "exit" && Value != "store")
    return fail("expected exit or store, not '" + Value + "'");
  Options.CheckBeforeStores = Value == "store";
  return Error::success();
}

template <std::string HardenOptions::*Field>
static Error setPath(HardenOptions &Options, StringRef Value) {
  if (Value.empty())
    return fail("expected a file name");
  Options.*Field = Value.str();
  return Error::success();
}

/// A repeated flag adds an alternative.
template <std::string HardenOptions::*Field>
static Error addPattern(HardenOptions &Options, StringRef Value) {
  if (std::string Problem; !Regex(Value).isValid(Problem))
    return fail("'" + Value + "' is not a regular expression: " + Problem);
  std::string &Pattern = Options.*Field;
  Pattern += (Pattern.empty() ? "(" : "|(") + Value.str() + ")";
  return Error::success();
}

ArrayRef<HardenFlag> hardenFlags() {
  static constexpr HardenFlag Flags[] = {
      {"policy", "sdc|severe|full|none", "What to protect (default: sdc)",
       setPolicy},
      {"tolerance", "ERROR",
       "The relative error that `severe` accepts (default: 0.01)",
       setTolerance},
      {"coverage", "SHARE",
       "Protect the cheapest set with this predicted coverage", setCoverage},
      {"budget", "RATIO", "Protect the best set within this predicted time",
       setBudget},
      {"run-budget", "SHARE", "The default for SDC_BUDGET, such as 2%",
       setRunBudget},
      {"versions", "all|twins|one",
       "Build the versions that a run can choose from (default), all but the "
       "rehearsed ones, or only the policy's",
       setVersions},
      {"profile", "FILE",
       "What `sdctool profile` measured, in place of estimates",
       setPath<&HardenOptions::ProfilePath>},
      {"model", "FILE", "An XGBoost model in place of the built-in one",
       setPath<&HardenOptions::ModelPath>},
      {"include", "REGEX", "Protect only kernels whose demangled name matches",
       addPattern<&HardenOptions::Include>},
      {"exclude", "REGEX", "Leave out kernels whose demangled name matches",
       addPattern<&HardenOptions::Exclude>},
      {"check", "exit|store",
       "Test at the kernel's exit (default), or before each value leaves the "
       "thread",
       setCheck},
      {"races", "own|any",
       "Allow for harmless races with the kernel's own stores (default), or "
       "on every plain load (default for code compiled at run time)",
       setRaces},
      {"strict", "",
       "Fail where a function gets less protection than was asked for",
       [](HardenOptions &Options, StringRef) -> Error {
         Options.Strict = true;
         return Error::success();
       }},
      {"report", "FILE",
       "Write what was protected, as JSON; or into a folder, a file for each "
       "source",
       setPath<&HardenOptions::ReportPath>},
  };
  return Flags;
}

} // namespace sdc
