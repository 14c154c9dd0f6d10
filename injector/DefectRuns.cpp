#include "injector/DefectRuns.h"

#include "injector/Launcher.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

#include <chrono>
#include <cmath>
#include <random>
#include <unistd.h>

using namespace llvm;

namespace sdc {
namespace {

/// What one run of the program has shown.
struct Sighting {
  /// Nothing if it took too long.
  std::optional<int> Status;
  std::optional<Outcome> Symptom;
  bool WasStruck = false;
  uint64_t Digest = 0, Launches = 0;
  /// The runtime's first record of a detection.
  Json Report;
};

class DefectBench {
public:
  DefectBench(const CampaignPlan &Plan, Launcher &Program, std::string Log)
      : Plan(Plan), Program(Program), Log(std::move(Log)) {}

  /// A run with guards alone.
  Error calibrate() {
    const auto Start = std::chrono::steady_clock::now();
    SDC_CHECK(watch({}).moveInto(Sound));
    // The defective multiprocessor takes some hundred cycles for each result.
    Patience = 30 + 100 * std::chrono::duration<double>(
                              std::chrono::steady_clock::now() - Start)
                              .count();
    if (!Multiprocessors)
      return fail("the program launched no kernel, and ended with status " +
                  Twine(*Sound.Status));
    if (Sound.Symptom || !Sound.Report.is_null())
      return fail("with no defect, a kernel fails a check, makes an access "
                  "outside all known allocations, traps or runs too long");
    return Error::success();
  }

  Defect draw(const DefectPlan &Wanted, double Rate, uint64_t Number) const {
    std::seed_seq Seeds{Plan.Asked.Seed, Number};
    std::mt19937 Random(Seeds);
    // These lie in the fraction of any floating-point type.
    const uint32_t Flip = 1U << Random() % 20;
    const auto Floating = ArrayRef(Uses).drop_back();
    const auto *Busiest = max_element(Floating);
    return {Wanted.Multiprocessor.value_or(Random() % Multiprocessors),
            Wanted.Lane ? 1U << *Wanted.Lane : Defect::AllLanes,
            Wanted.In.value_or(
                *Busiest ? static_cast<Unit>(Busiest - Floating.begin())
                         : Unit::Integer),
            static_cast<uint32_t>(std::lround(1 / Rate)), Flip};
  }

  Expected<DefectTrial> run(const Defect &Planted) {
    SDC_CHECK(Program.mayContinue());
    SDC_TRY(Seen, watch(Planted));
    DefectTrial Row{Planted};
    if (!Seen.Symptom && Seen.Status == Sound.Status)
      SDC_CHECK(hasRightBits(Seen).moveInto(Row.HasRightBits));
    Row.Result = fateOf(Seen, Row.HasRightBits);
    Row.Launches = Row.Result == Fate::Unused ? 0 : Seen.Launches;
    if (Seen.Report.is_null() && Seen.Symptom == Outcome::Detected)
      Row.Named = Planted.Multiprocessor;
    if (Seen.Report.is_null())
      return Row;
    const Json Sm = Seen.Report.value("sm", Json());
    Row.ByRehearsal = Seen.Report.contains("other_sm");
    if (!Sm.is_null() && (Seen.Report.value("other_sm", Sm) == Sm ||
                          !Seen.Report.at("evidence").is_null()))
      Row.Named = Sm.get<uint32_t>();
    return Row;
  }

  uint32_t Multiprocessors = 0;

private:
  static Fate fateOf(const Sighting &Seen, std::optional<bool> HasRightBits) {
    if (!Seen.Report.is_null() || Seen.Symptom == Outcome::Detected)
      return Fate::Caught;
    if (!Seen.Status || Seen.Symptom == Outcome::Hang)
      return Fate::Hang;
    if (Seen.Symptom)
      return Fate::Crash;
    if (!Seen.WasStruck)
      return Fate::Unused;
    return HasRightBits.value_or(false) ? Fate::Masked : Fate::Missed;
  }

  Expected<std::optional<bool>> hasRightBits(const Sighting &Seen) {
    if (Seen.Digest == Sound.Digest)
      return true;
    if (!Repeats) {
      SDC_TRY(Again, watch({}));
      Repeats = Again.Digest == Sound.Digest;
    }
    return *Repeats ? std::optional(false) : std::nullopt;
  }

  Expected<Sighting> watch(const Defect &Planted) {
    Program.Work.Defective = Planted;
    unlink(Log.c_str());
    unlink(Program.Work.progressPath().c_str());
    Sighting Seen;
    const auto Receive = [&](const Json &Message) {
      Seen.WasStruck |= Message.contains("affected");
      Seen.Digest += Message.value("digest", uint64_t{0});
      if (Message.contains("symptom"))
        Seen.Symptom = Message["symptom"].get<Outcome>();
      if (Patience || !Message.contains("units"))
        return;
      Multiprocessors = Message["multiprocessors"];
      for (const auto [Sum, More] : zip(Uses, Message["units"]))
        Sum += More.get<uint64_t>();
    };
    SDC_CHECK(Program.run(Receive, Patience).moveInto(Seen.Status));
    if (const auto Bytes =
            expectedToOptional(readFile(Program.Work.progressPath()));
        Bytes && Bytes->size() == sizeof Seen.Launches)
      Seen.Launches = support::endian::read64le(Bytes->data());
    const std::string Records = expectedToOptional(readFile(Log)).value_or("");
    for (const StringRef Line : split(Records, '\n'))
      if (Seen.Report.is_null() && Line.contains(R"("event":"detection")"))
        SDC_CHECK(readJson(Line, Log, [&](const Json &Record) -> Error {
          Seen.Report = Record;
          return Error::success();
        }));
    if (!Records.empty() && !Plan.LogPath.empty())
      SDC_CHECK(appendToFile(Plan.LogPath, Records));
    return Seen;
  }

  const CampaignPlan &Plan;
  Launcher &Program;
  const std::string Log;
  Sighting Sound;
  std::optional<bool> Repeats;
  std::optional<double> Patience;
  /// The instructions for each unit in the kernels that ran.
  std::array<uint64_t, std::size(UnitNames)> Uses{};
};

} // namespace

Expected<DefectResults> runDefects(const CampaignPlan &Given,
                                   const DefectPlan &Wanted) {
  SDC_TRY(Scratch, ScratchFolder::create());
  CampaignPlan Plan = Given;
  const std::string Log = Scratch.file("log");
  Plan.Environment["SDC_LOG"] = Log;
  SDC_CHECK(makeFolder(Plan.Folder));
  SDC_TRY(Program, Launcher::create(Plan));
  Program.Work.Known.Asked = Plan.Asked;
  DefectBench Bench(Plan, Program, Log);
  SDC_CHECK(Bench.calibrate());
  if (Wanted.Multiprocessor >= Bench.Multiprocessors)
    return fail(formatv("--sm: this GPU numbers its multiprocessors from 0 to "
                        "{0}",
                        Bench.Multiprocessors - 1));
  DefectResults Results{Plan.Asked};
  for (const double Rate : Wanted.Rates)
    for (uint64_t Number = 0; Number < Plan.Asked.Trials; ++Number) {
      SDC_TRY(Row, Bench.run(Bench.draw(Wanted, Rate, Number)));
      Results.Trials.push_back(Row);
      SDC_CHECK(
          writeFile(defectsPath(Plan.Folder), formatDefectsJson(Results)));
      Plan.OnProgress("trials", Results.Trials.size(),
                      Wanted.Rates.size() * Plan.Asked.Trials);
    }
  return Results;
}

} // namespace sdc
