#include "passes/proneness/RuleFitting.h"

#include "passes/analysis/Calls.h"
#include "passes/proneness/Features.h"
#include "passes/proneness/FlipFates.h"
#include "passes/proneness/Magnitudes.h"
#include "ptx/Lifter.h"
#include "support/Tasks.h"

#include <deque>

using namespace llvm;

namespace sdc {
namespace {

/// A function with labels, and all that its trace needs.
struct Lesson {
  struct Row {
    unsigned Node;
    double Rate, Weight;
  };

  double errorWith(const Rules &Tried) const {
    const std::vector<Fate> Fates = fatesOf(Flow, Accesses, Magnitudes, Joins,
                                            Tried, /*WithLargeShare=*/false);
    double Sum = 0;
    for (const auto &[Node, Rate, Weight] : Rows)
      Sum += Weight * std::abs(Fates[Node].Output + Fates[Node].Skip - Rate);
    return Sum;
  }

  const Dataflow &Flow;
  ArrayRef<Access> Accesses;
  const PostDominatorTree &Joins;
  std::vector<float> Magnitudes;
  std::vector<Row> Rows;
};

class Course {
public:
  Course() { registerAnalyses(Analyses); }

  Error add(const LabelledPtx &Given, double Weight) {
    SDC_TRY(Parsed, ptx::parse(Given.Ptx, Given.Program));
    SDC_TRY(Lifted,
            ptx::lift(Sources.emplace_back(std::move(Parsed)), Context));
    noteEffects(*Lifted, analyseCalls(*Lifted));
    auto Left = Given.Labels;
    for (Function &F : *Modules.emplace_back(std::move(Lifted))) {
      const Dataflow &Flow = Analyses.getResult<DataflowAnalysis>(F);
      std::vector<Lesson::Row> Rows;
      for (const auto [Index, N] : enumerate(Flow.Nodes))
        if (N.Op && N.Op->Results)
          if (const auto Found = Left.extract(ptx::siteOf(*N.I)->Line))
            Rows.push_back({static_cast<unsigned>(Index), Found.mapped().rate(),
                            Weight * Found.mapped().evidence()});
      if (!Rows.empty())
        Lessons.push_back({Flow, Analyses.getResult<MemoryAnalysis>(F),
                           Analyses.getResult<PostDominatorTreeAnalysis>(F),
                           magnitudesOf(Flow), std::move(Rows)});
    }
    return Error::success();
  }

  double errorWith(const Rules &Tried) const {
    std::vector<double> Parts(Lessons.size());
    std::vector<Task> Tasks;
    Tasks.reserve(Lessons.size());
    for (size_t At = 0; At < Lessons.size(); ++At)
      Tasks.emplace_back([&, At] {
        Parts[At] = Lessons[At].errorWith(Tried);
        return Error::success();
      });
    cantFail(runAll(Tasks));
    return sum_of(Parts, 0.0);
  }

private:
  LLVMContext Context;
  std::deque<ptx::Module> Sources;
  std::vector<std::unique_ptr<Module>> Modules;
  FunctionAnalysisManager Analyses;
  std::vector<Lesson> Lessons;
};

} // namespace

Expected<FittedRules> fitRules(const std::vector<LabelledPtx> &Modules) {
  // A constant that few labels bear on stays where it is.
  constexpr double LeastGain = 3e-5;
  std::map<std::string, double> Evidence;
  for (const LabelledPtx &M : Modules)
    for (const Label &L : make_second_range(M.Labels))
      Evidence[M.Program] += L.evidence();
  Course All;
  for (const LabelledPtx &M : Modules)
    SDC_CHECK(All.add(M, 1 / Evidence[M.Program] / Evidence.size()));
  FittedRules Found{Rules::builtIn()};
  Found.Before = Found.After = All.errorWith(Found.Best);
  const auto Improves = [&](const RuleRow &Row, double Step) {
    Rules Tried = Found.Best;
    float &Value = Tried.*Row.Value;
    Value =
        std::clamp(Value + Step * (Row.Most - Row.Least), Row.Least, Row.Most);
    const double Error =
        Value == Found.Best.*Row.Value ? Found.After : All.errorWith(Tried);
    if (!(Error < Found.After - LeastGain))
      return false;
    std::tie(Found.Best, Found.After) = std::tie(Tried, Error);
    return true;
  };
  for (const double Step : {0.16, 0.08, 0.03})
    for (const RuleRow &Row : RuleRows)
      for (const double Way : {Step, -Step}) {
        bool HasMoved = false;
        while (Improves(Row, Way))
          HasMoved = true;
        if (HasMoved)
          break;
      }
  return Found;
}

} // namespace sdc
