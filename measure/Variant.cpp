#include "measure/Variant.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace sdc {

Expected<Variant> Variant::parse(StringRef Name, double Tolerance) {
  if (Name == "twice")
    return Variant{Name.str(), std::nullopt, {"-DBENCH_TWICE"}};
  const auto [Head, Rest] = Name.split(':');
  std::vector<std::string> Settings{"policy=" + Head.split('@').first.str(),
                                    formatv("tolerance={0:E6}", Tolerance)};
  if (Head.contains('@'))
    Settings.push_back("coverage=" + Head.split('@').second.str());
  for (const StringRef Setting : split(Rest, ':'))
    if (!Setting.empty())
      Settings.push_back(Setting.str());

  Variant Result{Name.str(), HardenOptions()};
  for (const StringRef Setting : Settings) {
    if (Setting == "profile") {
      Result.IsProfiled = true;
      continue;
    }
    const auto [Key, Value] = Setting.split('=');
    const HardenFlag *Flag = find_if(
        hardenFlags(), [&](const HardenFlag &F) { return F.Name == Key; });
    // The name becomes a folder's, so it holds no path.
    if (Flag == hardenFlags().end() || Flag->Placeholder == "FILE" ||
        Value.contains('/'))
      return fail("--policy " + Name + ": cannot set '" + Key + "' here");
    if (Error Failure = Flag->Apply(*Result.Hardening, Value))
      return fail("--policy " + Name + ": " + toString(std::move(Failure)));
    Result.Flags.push_back("--sdc-" + Setting.str());
  }
  return Result;
}

} // namespace sdc
