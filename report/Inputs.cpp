#include "report/Inputs.h"

#include "measure/Summary.h"
#include "support/Files.h"
#include "support/Json.h"

#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace sdc::report {

static constexpr int LogVersion = 1;
/// No ratio is measured beyond this, and the plot's axes rely on a bound.
static constexpr double LargestFigure = 1e6;
/// Placing the plot's labels takes time by the square of their number.
static constexpr size_t MostBuilds = 200;

template <typename T> static T valueAt(const Json &J, const char *Key) {
  T Value{};
  readFrom(J)(Key, Value);
  return Value;
}

static std::string textAt(const Json &J, const char *Key) {
  return J.at(Key).is_null() ? "" : valueAt<std::string>(J, Key);
}

static double figureAt(const Json &J, const char *Key) {
  const auto Figure = valueAt<double>(J, Key);
  if (std::abs(Figure) > LargestFigure)
    rejectField(Key, "expected a number between -1e6 and 1e6");
  return Figure;
}

static Coverage coverageAt(const Json &J, const char *Key) {
  const Json &Interval = J.at(Key);
  return {figureAt(Interval, "value"), figureAt(Interval, "low"),
          figureAt(Interval, "high")};
}

template <typename T>
static std::optional<T> unlessNull(const Json &J, const char *Key,
                                   T Read(const Json &, const char *)) {
  return J.at(Key).is_null() ? std::nullopt : std::optional(Read(J, Key));
}

static std::vector<BuildFigures> buildsAt(const Json &Parent, const char *Key) {
  const Json &List = Parent.at(Key);
  if (!List.is_array() || List.size() > MostBuilds)
    rejectField(Key,
                "expected a list of at most " + Twine(MostBuilds) + " builds");
  std::vector<BuildFigures> Builds;
  for (const Json &J : List)
    Builds.push_back({textAt(J, "build"), unlessNull(J, "overhead", figureAt),
                      unlessNull(J, "energy", figureAt),
                      unlessNull(J, "detection_rate", figureAt),
                      unlessNull(J, "coverage", coverageAt),
                      unlessNull(J, "severe_coverage", coverageAt)});
  return Builds;
}

static Error readBench(const Json &J, const std::string &Path, Inputs &Into) {
  SDC_CHECK(requireVersion(J, BenchVersion, Path));
  BenchInput Bench{Path, textAt(J, "device"), textAt(J, "unfinished"),
                   figureAt(J, "tolerance")};
  std::map<std::string, size_t> FamilySizes;
  for (const Json &Program : J.at("programs")) {
    Bench.Programs.push_back(
        {textAt(Program, "name"), 1, buildsAt(Program, "builds")});
    ++FamilySizes[textAt(Program, "family")];
  }
  FamilySizes[WholeSuite.str()] = Bench.Programs.size();
  for (const auto &[Family, Size] : FamilySizes)
    Bench.Means.push_back(
        {Family, Size, buildsAt(J.at("means"), Family.c_str())});
  Into.Benches.push_back(std::move(Bench));
  return Error::success();
}

static Measurement measurementIn(const Json &J) {
  Measurement Result{valueAt<std::vector<std::string>>(J, "command"),
                     textAt(J, "device"),
                     valueAt<unsigned>(J, "rounds"),
                     valueAt<uint64_t>(J, "launch_limit"),
                     valueAt<uint64_t>(J, "trials"),
                     unlessNull(J, "noise", figureAt)};
  readFrom(J)("notes", Result.Notes);
  for (const Json &Run : J.at("runs"))
    Result.Runs.push_back(
        {textAt(Run, "name"), valueAt<double>(Run, "seconds"),
         figureAt(Run, "overhead"), valueAt<uint64_t>(Run, "launches"),
         valueAt<uint64_t>(Run, "protected_launches"),
         figureAt(Run, "protected_share"), Run.value("rehearsed_share", 0.0),
         unlessNull(Run, "coverage", coverageAt)});
  if (Result.Runs.empty() || Result.Runs.size() > MostBuilds ||
      Result.Runs.front().Seconds <= 0)
    rejectField("runs", "expected 1 to " + Twine(MostBuilds) +
                            " runs, of which the first took some time");
  for (const Json &K : J.at("kernels")) {
    MeasuredKernel &Kernel = Result.Kernels.emplace_back(
        textAt(K, "name"), textAt(K, "status"),
        valueAt<uint64_t>(K, "launches"), valueAt<double>(K, "seconds"));
    for (const MeasuredRun &Run : Result.Runs)
      Kernel.Overheads.push_back(
          unlessNull(K.at("overheads"), Run.Name.c_str(), figureAt));
    Kernel.Covered = unlessNull(K, "coverage", coverageAt);
  }
  return Result;
}

Error readMeasurement(StringRef Text, const std::string &Path, Inputs &Into) {
  return readJson(Text, Path, [&](const Json &J) -> Error {
    SDC_CHECK(requireVersion(J, MeasurementVersion, Path));
    Into.Measures.push_back({Path, measurementIn(J)});
    return Error::success();
  });
}

static Error readRecord(const Json &J, const std::string &Where, Inputs &Into) {
  SDC_CHECK(requireVersion(J, LogVersion, Where));
  const std::string Event = textAt(J, "event");
  if (Event == "kernel" || Event == "graph") {
    LoggedKernel &Sum = Into.Launched[textAt(J, "kernel")];
    Sum.Launches += valueAt<uint64_t>(J, "launches");
    Sum.Protected += valueAt<uint64_t>(J, "protected_launches");
    Sum.Microseconds += valueAt<double>(J, "time_us");
    Sum.ProtectedMicroseconds += valueAt<double>(J, "protected_time_us");
  }
  // Events may be added without a new version.
  if (Event != "detection" && Event != "count")
    return Error::success();
  LogRecord R{textAt(J, "time"), textAt(J, "host"), textAt(J, "gpu_name"),
              textAt(J, "gpu_uuid"), textAt(J, "pci")};
  R.Process = valueAt<uint64_t>(J, "pid");
  R.Device = valueAt<uint64_t>(J, "device");
  R.Count = valueAt<uint64_t>(J, "count");
  R.Rank = unlessNull(J, "rank", valueAt<uint64_t>);
  R.IsSelfTest = valueAt<bool>(J, "selftest");
  R.IsDetection = Event == "detection";
  if (R.IsDetection) {
    R.Kernel = textAt(J, "kernel");
    R.Source = textAt(J, "source");
    R.Line = unlessNull(J, "line", valueAt<uint64_t>);
    R.Sm = unlessNull(J, "sm", valueAt<uint64_t>);
    R.Block = J.value("block", Json()).dump();
    if (J.contains("other_sm") && J.value("evidence", Json()).is_null())
      R.OtherSm = valueAt<uint64_t>(J, "other_sm");
  }
  Into.Records.push_back(std::move(R));
  return Error::success();
}

static Error readLog(StringRef Text, const std::string &Path, Inputs &Into) {
  const bool EndsEarly = !Text.ends_with('\n');
  for (size_t Number = 1; !Text.empty(); ++Number) {
    StringRef Line;
    std::tie(Line, Text) = Text.split('\n');
    const std::string Where = Path + ":" + std::to_string(Number);
    if (Line.trim().empty())
      continue;
    // A job that is killed, or still runs, can leave half of a record.
    if (Text.empty() && EndsEarly &&
        errorToBool(parseJson(Line, Where).takeError()))
      Into.Warnings.push_back(Where + ": the last record is unfinished, and "
                                      "is left out");
    else
      SDC_CHECK(readJson(Line, Where, [&](const Json &J) {
        return readRecord(J, Where, Into);
      }));
  }
  return Error::success();
}

static bool isLog(StringRef Text) {
  return !errorToBool(
      readJson(Text.ltrim().split('\n').first, "", [](const Json &J) {
        return J.contains("event") ? Error::success() : fail("no log");
      }));
}

static Error readCampaign(const std::string &Folder, Inputs &Into) {
  if (!sys::fs::exists(descriptionPath(Folder)) && !holdsShards(Folder))
    return fail(Folder + ": a folder without campaign.json; name the files in "
                         "it instead");
  SDC_TRY(Results, loadCampaign(Folder));
  Into.Campaigns.push_back({Folder, std::move(Results)});
  return Error::success();
}

static Error readBuild(StringRef Text, const std::string &Path, Inputs &Into) {
  SDC_TRY(Functions, parseReport(Text, Path));
  for (const FunctionReport &F : Functions)
    for (const Decision &D : F.Decisions)
      if (D.Executions < 0 || D.Score < 0 || D.Score > 1)
        return fail(Path + ": " + F.Name + ": instruction " + Twine(D.Index) +
                    " has negative executions, or a score outside 0 to 1");
  Into.Builds.push_back({Path, std::move(Functions)});
  return Error::success();
}

/// What `--sdc-report` has put into a folder; nothing for a campaign's.
static std::vector<std::string> reportsIn(const std::string &Folder) {
  std::vector<std::string> Files;
  std::error_code Code;
  if (!sys::fs::exists(Folder + "/campaign.json"))
    for (sys::fs::directory_iterator File(Folder, Code), End;
         File != End && !Code; File.increment(Code))
      if (StringRef(File->path()).ends_with(".json") &&
          sys::fs::is_regular_file(File->path()))
        Files.push_back(File->path());
  sort(Files);
  return Files;
}

static Error readInput(const std::string &Path, Inputs &Into) {
  if (sys::fs::is_directory(Path)) {
    const std::vector<std::string> Reports = reportsIn(Path);
    for (const std::string &File : Reports)
      SDC_CHECK(readInput(File, Into));
    return Reports.empty() ? readCampaign(Path, Into) : Error::success();
  }
  SDC_TRY(Text, readText(Path));
  const auto Unknown = [&] {
    return fail(Path +
                ": not a build report, a campaign's folder, the JSON "
                "of sdctool bench or measure, or a hardened program's log");
  };
  if (!StringRef(Text).ltrim().starts_with('{'))
    return Unknown();
  if (isLog(Text))
    return readLog(Text, Path, Into);
  return readJson(Text, Path, [&](const Json &J) -> Error {
    if (J.contains("kernels") && J.contains("functions"))
      return readBuild(Text, Path, Into);
    if (J.contains("programs") && J.contains("means"))
      return readBench(J, Path, Into);
    if (J.contains("runs") && J.contains("kernels"))
      return readMeasurement(Text, Path, Into);
    return Unknown();
  });
}

Expected<Inputs> readInputs(ArrayRef<std::string> Paths) {
  Inputs All;
  std::set<sys::fs::UniqueID> Seen;
  for (const std::string &Path : Paths) {
    sys::fs::UniqueID Id;
    if (sys::fs::getUniqueID(Path, Id) || Seen.insert(Id).second)
      SDC_CHECK(readInput(Path, All));
  }
  return All;
}

} // namespace sdc::report
