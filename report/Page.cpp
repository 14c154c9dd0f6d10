#include "report/Page.h"

using namespace llvm;

namespace sdc::report {

static const unsigned char Style[] = {
#include "PageStyle.inc"
};

/// The policy makes a browser refuse scripts and every outside resource.
static constexpr StringLiteral Head = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="generator" content="sdctool )" SDCOPT_VERSION R"(">
<title>sdcopt report</title>
)";

std::string formatPage(const Inputs &From, const PageOptions &Options) {
  Markup Links, Sections;
  const auto Add = [&](const std::string &Id, StringRef Title,
                       const Markup &Inside) {
    if (Inside.empty())
      return;
    Links += tag("a", {{"href", "#" + Id}}, Title);
    Sections += tag("section", {{"id", Id}}, tag("h2", Title) + Inside) + "\n";
  };
  const auto Each = [](const auto &List, auto Describe) {
    Markup All;
    for (const auto &Input : List)
      All += tag("h3", Input.Path) + Describe(Input);
    return All;
  };
  Add("detections", "Detections", describeDetections(From.Records));
  if (From.Records.empty() && !From.Launched.empty())
    Add("detections", "Detections", tag("p", "The logs hold no detection."));
  Add("launches", "What ran protected", describeLaunches(From.Launched));
  Add("measurements", "What it costs and catches",
      Each(From.Measures, describeMeasurement));
  Add("benchmarks", "Coverage against overhead",
      Each(From.Benches, describeBench));
  Add("coverage", "Measured coverage", describeCoverages(From.Campaigns));
  Add("campaigns", "Fault injection", Each(From.Campaigns, describeCampaign));
  Add("builds", "What is protected",
      Each(From.Builds, [&](const BuildInput &Build) {
        return describeBuild(Build, Options);
      }));

  Markup Body = tag("header", tag("h1", "sdcopt report") + tag("nav", Links));
  for (const std::string &Warning : From.Warnings)
    Body += note(Warning);
  Body += Sections.empty() ? tag("p", "The logs hold no detection.") : Sections;
  return Head.str() + "<style>\n" + reinterpret_cast<const char *>(Style) +
         "</style>\n</head>\n" + tag("body", Body).str() + "\n</html>\n";
}

} // namespace sdc::report
