#include "driver/Unseen.h"

#include "driver/LinkTime.h"
#include "runtime/Mailbox.h"
#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace sdc::driver {

namespace {
struct Refusal {
  /// The step that gives it away.
  StringLiteral Tool, Flag;
  StringLiteral Reason;
  /// nvcc's options that lead there; the first is named if none is found.
  std::vector<StringRef> Options;
};
} // namespace

static ArrayRef<Refusal> refusals() {
  static constexpr StringLiteral LinkTime =
      "LTO-IR is hardened only when sdcopt links it from an object";
  static const std::vector<StringRef> Lto = {"dlto", "dlink-time-opt", "lto",
                                             "ltoir", "gen-opt-lto"};
  static const Refusal Table[] = {
      {"cicc", "-lto", LinkTime, Lto},
      {"cicc", "-olto", LinkTime, Lto},
      {"cicc", "--emit-optix-ir", "OptiX IR cannot be hardened", {"optix-ir"}},
  };
  return Table;
}

bool writesPtx(const Step &Cicc) {
  return !Cicc.has("-lto") && !Cicc.has("--emit-optix-ir") &&
         !Cicc.has("--device-syntax-only");
}

/// The lto_NN in a value such as "arch=compute_90,code=[sm_90,lto_90]".
static StringRef ltoCode(StringRef Word) {
  SmallVector<StringRef> Parts;
  SplitString(Word, Parts, "=,[]\"");
  for (const StringRef Part : Parts)
    if (StringRef Number = Part; Number.consume_front("lto_") &&
                                 !Number.empty() && isDigit(Number.front()) &&
                                 !Number.contains('.'))
      return Part;
  return "";
}

static std::string culprits(const Refusal &Row, const NvccWords &Words) {
  std::vector<std::string> Found;
  for (const std::string &Word : Words.all()) {
    const StringRef Culprit =
        is_contained(Row.Options, optionName(Word)) ? Word : ltoCode(Word);
    if (!Culprit.empty() && !is_contained(Found, Culprit))
      Found.push_back(Culprit.str());
  }
  return Found.empty() ? "-" + Row.Options.front().str() : join(Found, " and ");
}

Error refuseUnseenCode(const Plan &Steps, const NvccWords &Words) {
  for (const Step &S : Steps.Steps)
    for (const Refusal &Row : refusals())
      if (S.Tool == Row.Tool && S.has(Row.Flag) &&
          !(writesLtoIr(S) && Steps.compilesHostCode()))
        return fail(Row.Reason + "; drop " + culprits(Row, Words));
  return Error::success();
}

std::vector<std::string> warnOfUnseenCode(const Plan &Steps) {
  std::vector<std::string> Warnings;
  for (const std::string &File : Steps.binaryInputs()) {
    const auto Bytes = expectedToOptional(readFile(File));
    if (Bytes && !StringRef(*Bytes).contains(SDCOPT_MAILBOX_SYMBOL))
      Warnings.push_back(File +
                         ": compiled device code is used as it is; its "
                         "kernels are unprotected unless sdcopt built it");
  }
  return Warnings;
}

} // namespace sdc::driver
