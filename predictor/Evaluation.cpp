#include "predictor/Evaluation.h"

#include "predictor/Model.h"
#include "support/Tasks.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace sdc {

static constexpr size_t SevereLevels[] = {2, 3, 4};
static constexpr double LabelledShares[] = {0.05, 0.10, 0.25};
/// Each share is drawn this often.
static constexpr unsigned Draws = 4;
/// Each takes a training, so a bound keeps the time in proportion to the data.
static constexpr size_t MostGroups = 30;

std::vector<Example> pool(const LabelledPrograms &Programs,
                          const StringSet<> &LeftOut) {
  std::vector<Example> All;
  for (const auto &[Name, Examples] : Programs) {
    if (LeftOut.contains(Name))
      continue;
    double Total = 0;
    for (const Example &E : Examples)
      Total += E.Outcomes.evidence();
    for (const Example &E : Examples)
      All.push_back({E.Features, E.Outcomes, 1 / Total});
  }
  return All;
}

namespace {

using ScoreList = std::vector<float>;

/// What is learnt from some programs, to be tried on others.
struct Learnt {
  Model Whole;
  /// Other models to compare it with, by name.
  std::vector<std::pair<std::string, Model>> Rivals;
  /// For each opcode class, the weight of all its faults and of its SDCs. Empty
  /// where the training data is not known.
  std::map<float, std::pair<double, double>> ByClass;
};

struct Ranking {
  std::string Method;
  ScoreList Scores;
  bool AreRates = true;
};

/// One program, and each method's scores for its instructions.
struct Fold {
  std::string Name;
  ArrayRef<Example> Examples;
  std::vector<Ranking> ByMethod;
  std::vector<SeverityTree::Leaf> Leaves;
  /// For each of LabelledShares.
  std::vector<std::vector<RatePair>> Before, After;
};

} // namespace

static Expected<Learnt> learn(ArrayRef<Example> Examples) {
  SDC_TRY(Whole, Model::train(Examples));
  Learnt Result{Whole};
  for (size_t Group = 0; Group < FeatureGroupNames.size(); ++Group) {
    std::vector<Feature> Kept;
    for (const auto [Index, OfFeature] : enumerate(FeatureGroups))
      if (static_cast<size_t>(OfFeature) != Group)
        Kept.push_back(static_cast<Feature>(Index));
    SDC_TRY(Partial, Model::train(Examples, Kept));
    Result.Rivals.emplace_back(
        "without " + StringRef(FeatureGroupNames[Group]).str(), Partial);
  }
  for (const Example &E : Examples) {
    auto &[Trials, Sdcs] = Result.ByClass[E.Features[Feature::OpcodeClass]];
    Trials += E.Weight * E.Outcomes.evidence();
    Sdcs += E.Weight * E.Outcomes.evidence() * E.Outcomes.rate();
  }
  return Result;
}

static std::vector<FeatureRow> rowsOf(ArrayRef<Example> Examples) {
  std::vector<FeatureRow> Rows;
  for (const Example &E : Examples)
    Rows.push_back(E.Features);
  return Rows;
}

static void addRates(ArrayRef<Example> Examples, const ScoreList &Scores,
                     std::vector<RatePair> &Into) {
  for (const auto [E, Score] : zip(Examples, Scores))
    if (E.Outcomes.Trials >= LeastTrials)
      Into.push_back({Score, E.Outcomes.rate()});
}

static Error tryRefining(const Model &Base, Fold &F) {
  for (const double Share : LabelledShares) {
    auto &Before = F.Before.emplace_back(), &After = F.After.emplace_back();
    for (unsigned Draw = 0; Draw < Draws; ++Draw) {
      std::vector<Example> Known, Rest;
      for (const auto [Index, E] : enumerate(F.Examples)) {
        const uint64_t Chance = xxh3_64bits(
            (F.Name + ":" + Twine(Draw) + ":" + Twine(Index)).str());
        (Chance % 1000 < Share * 1000 ? Known : Rest).push_back(E);
      }
      SDC_TRY(Refined, Known.empty() ? Base : Base.refine(Known));
      SDC_TRY(Old, Base.proneness(rowsOf(Rest)));
      SDC_TRY(New, Refined.proneness(rowsOf(Rest)));
      addRates(Rest, Old, Before);
      addRates(Rest, New, After);
    }
  }
  return Error::success();
}

static Error tryOn(const Learnt &Taught, Fold &F) {
  const std::vector<FeatureRow> Rows = rowsOf(F.Examples);
  SDC_TRY(Scores, Taught.Whole.proneness(Rows));
  // Equal scores are taken evenly, which is the mean over all random orders.
  ScoreList Equal(Rows.size()), Counts, Classes, Traced, Truth;
  for (const Example &E : F.Examples) {
    const auto Class = Taught.ByClass.find(E.Features[Feature::OpcodeClass]);
    Counts.push_back(E.Outcomes.Trials);
    Classes.push_back(Class == Taught.ByClass.end()
                          ? 0.5
                          : Class->second.second / Class->second.first);
    Traced.push_back(E.Features[Feature::SilentChance] / 100);
    Truth.push_back(E.Outcomes.rate());
    F.Leaves.push_back(Taught.Whole.severity().leafOf(E.Features));
  }
  F.ByMethod = {{"model", Scores},
                {"random", Equal, false},
                {"execution count", Counts, false}};
  if (!Taught.ByClass.empty())
    F.ByMethod.push_back({"opcode class", Classes});
  F.ByMethod.push_back({"oracle", Truth});
  F.ByMethod.push_back({"silent_chance", Traced});
  for (const auto &[Name, Rival] : Taught.Rivals) {
    SDC_TRY(Its, Rival.proneness(Rows));
    F.ByMethod.push_back({Name, Its});
  }
  return tryRefining(Taught.Whole, F);
}

static Evaluation::Method judge(ArrayRef<Fold> Folds, size_t Method) {
  const Ranking &First = Folds.front().ByMethod[Method];
  Evaluation::Method Result{First.Method};
  std::vector<RatePair> Rates;
  for (const Fold &F : Folds) {
    const ScoreList &Scores = F.ByMethod[Method].Scores;
    addRates(F.Examples, Scores, Rates);
    std::vector<RankedItem> Items;
    for (const auto [E, Score] : zip(F.Examples, Scores))
      Items.push_back({Score, 1.0 * E.Outcomes.Trials, 1.0 * E.Outcomes.Sdcs});
    for (const auto [Cost, Share] : zip(Result.Costs, CoverageLevels))
      Cost += costToCover(Items, Share) / Folds.size();
  }
  if (First.AreRates)
    Result.Rates = accuracyOf(Rates);
  return Result;
}

/// Over the programs whose errors were measured, and enough of them severe.
static std::optional<Evaluation::Severity> judgeSeverity(ArrayRef<Fold> Folds,
                                                         size_t Level) {
  Evaluation::Severity Result{ErrorLevels[Level]};
  std::vector<RatePair> Shares;
  unsigned Programs = 0;
  for (const Fold &F : Folds) {
    std::vector<RankedItem> BySevere, BySdc, ByOracle;
    unsigned Seen = 0;
    for (const auto [E, Score, Leaf] :
         zip(F.Examples, F.ByMethod.front().Scores, F.Leaves)) {
      const Label &L = E.Outcomes;
      const double Severe = L.Above[Level] + (L.Sdcs - L.Measured),
                   Trials = L.Trials;
      BySevere.push_back({Score * Leaf.Above[Level], Trials, Severe});
      BySdc.push_back({Score, Trials, Severe});
      ByOracle.push_back({Severe / Trials, Trials, Severe});
      Seen += L.Above[Level];
      if (L.Measured >= LeastTrials)
        Shares.push_back(
            {Leaf.Above[Level], 1.0 * L.Above[Level] / L.Measured});
    }
    if (Seen < LeastTrials)
      continue;
    ++Programs;
    const auto Average = [&](double &Mean, const auto &Items) {
      Mean +=
          (costToCover(Items, CoverageLevels[NinetyPercent]) - Mean) / Programs;
    };
    Average(Result.BySevere, BySevere);
    Average(Result.BySdc, BySdc);
    Average(Result.ByOracle, ByOracle);
  }
  Result.ShareError = accuracyOf(Shares).MeanError;
  return Programs ? std::optional(Result) : std::nullopt;
}

static Evaluation conclude(ArrayRef<Fold> Folds) {
  Evaluation Result;
  for (size_t Method = 0; Method < Folds.front().ByMethod.size(); ++Method)
    Result.Methods.push_back(judge(Folds, Method));
  std::vector<RatePair> Rates;
  for (const Fold &F : Folds) {
    Result.Programs.emplace_back(judge(F, 0)).Name = F.Name;
    addRates(F.Examples, F.ByMethod.front().Scores, Rates);
  }
  Result.Calibration = calibrationOf(Rates);
  for (const size_t Level : SevereLevels)
    if (const auto Found = judgeSeverity(Folds, Level))
      Result.Severities.push_back(*Found);
  for (const auto [Index, Share] : enumerate(LabelledShares)) {
    std::vector<RatePair> Before, After;
    for (const Fold &F : Folds) {
      append_range(Before, F.Before[Index]);
      append_range(After, F.After[Index]);
    }
    Result.Refinements.push_back(
        {Share, accuracyOf(Before), accuracyOf(After)});
  }
  return Result;
}

static std::vector<Fold> foldsOf(const LabelledPrograms &Programs) {
  std::vector<Fold> Folds;
  for (const auto &[Name, Examples] : Programs)
    Folds.push_back({Name, Examples});
  return Folds;
}

static Expected<Evaluation> tryOnAll(const Learnt &Taught,
                                     const LabelledPrograms &Programs) {
  std::vector<Fold> Folds = foldsOf(Programs);
  for (Fold &F : Folds)
    SDC_CHECK(tryOn(Taught, F));
  return conclude(Folds);
}

Expected<Evaluation> evaluate(const LabelledPrograms &Training,
                              const LabelledPrograms &Unseen) {
  for (const std::string &Name : make_first_range(Unseen))
    if (Training.contains(Name))
      return fail("the program '" + Name + "' is in the training data too");
  SDC_TRY(Taught, learn(pool(Training)));
  return tryOnAll(Taught, Unseen);
}

Expected<Evaluation> evaluate(const Model &Given,
                              const LabelledPrograms &Scored) {
  SDC_TRY(BuiltIn, Model::load(""));
  return tryOnAll({Given, {{"built-in", BuiltIn}}}, Scored);
}

Expected<Evaluation> crossValidate(const LabelledPrograms &Training,
                                   const LabelledPrograms &Scored) {
  if (Training.size() < 2)
    return fail("leaving one program out takes at least two; give more data, "
                "--test or --model");
  std::vector<Fold> Folds = foldsOf(Scored);
  std::vector<Task> Tasks;
  const size_t Groups = std::min(Folds.size(), MostGroups);
  Tasks.reserve(Groups);
  for (size_t Group = 0; Group < Groups; ++Group)
    Tasks.emplace_back([&, Group]() -> Error {
      StringSet<> LeftOut;
      for (size_t At = Group; At < Folds.size(); At += Groups)
        LeftOut.insert(Folds[At].Name);
      SDC_TRY(Taught, learn(pool(Training, LeftOut)));
      for (size_t At = Group; At < Folds.size(); At += Groups)
        SDC_CHECK(tryOn(Taught, Folds[At]));
      return Error::success();
    });
  SDC_CHECK(runAll(Tasks));
  return conclude(Folds);
}

} // namespace sdc
