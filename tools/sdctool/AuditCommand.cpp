// audit: each kernel of a finished binary, hardened or not.
#include "driver/Audit.h"
#include "tools/sdctool/Commands.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

using namespace llvm;

namespace sdc {

using driver::Verdict;

namespace {
struct AuditArguments {
  std::vector<std::string> Files;
  std::vector<Verdict> Allowed;
  bool ShowsVersions = false;
};
} // namespace

/// One line for each kernel and verdict, with all the code that it holds for.
static void printKernels(ArrayRef<driver::AuditedKernel> Kernels,
                         bool ShowsVersions) {
  std::map<std::tuple<Verdict, std::string, std::string>, std::set<std::string>>
      Lines;
  for (const driver::AuditedKernel &K : Kernels) {
    std::string Name = demangle(K.Name);
    if (!K.PlainCallee.empty())
      Name += ", which calls plain " + demangle(K.PlainCallee);
    if (!K.Member.empty())
      Name += " in " + K.Member;
    if (ShowsVersions && !K.Versions.empty())
      Name += ", also " + join(K.Versions, " and ");
    Lines[{K.Found, Name, K.Policy.empty() ? "-" : K.Policy}].insert(K.Code);
  }
  for (const auto &[Line, Codes] : Lines) {
    const auto &[Found, Name, Policy] = Line;
    outs() << formatv("  {0,-11} {1,-6} {2,-16} ",
                      driver::VerdictNames[static_cast<size_t>(Found)], Policy,
                      join(Codes, ","));
    printEscapedString(Name, outs());
    outs() << '\n';
  }
}

static Error audit(const AuditArguments &A) {
  std::set<std::string> All, Failed;
  for (const std::string &File : A.Files) {
    SDC_TRY(Kernels, driver::auditFile(File));
    outs() << File << (Kernels.empty() ? ": no kernels\n" : ":\n");
    printKernels(Kernels, A.ShowsVersions);
    for (const driver::AuditedKernel &K : Kernels) {
      All.insert(K.Name);
      if (K.Found > Verdict::Empty && !is_contained(A.Allowed, K.Found))
        Failed.insert(K.Name);
    }
  }
  // A mistaken file must not pass for a hardened one.
  if (All.empty())
    return fail("no kernel was found");
  if (Failed.empty())
    return Error::success();
  return fail("not hardened: " + Twine(Failed.size()) + " of " +
              Twine(All.size()) + " kernels");
}

Subcommand addAudit(CLI::App &App) {
  auto A = std::make_shared<AuditArguments>();
  CLI::App &C = *App.add_subcommand(
      "audit", "List each kernel of a binary; fail if any is not hardened");
  C.add_option("files", A->Files,
               "Programs, libraries, objects, fatbins, cubins or PTX")
      ->required();
  C.add_option("--allow", A->Allowed, "Verdicts that are no failure")
      ->type_name("")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->transform(oneOf(driver::VerdictNames));
  C.add_flag("--versions", A->ShowsVersions,
             "Name the versions that a run can choose instead");
  return {&C, [A] { return audit(*A); }};
}

} // namespace sdc
