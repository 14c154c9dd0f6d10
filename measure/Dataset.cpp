#include "measure/Dataset.h"

#include "injector/Fingerprint.h"
#include "injector/Results.h"
#include "passes/proneness/FeatureTable.h"
#include "runtime/Mailbox.h"
#include "support/Files.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <filesystem>

using namespace llvm;

namespace sdc {

static std::string labelsPath(const std::string &Folder) {
  return Folder + "/labels.csv";
}

static Expected<std::map<unsigned, FeatureRow>>
featuresByLine(StringRef Ptx, StringRef File, StringRef ProfilePath = "") {
  SDC_TRY(Rows, extractFeatures(Ptx, File, ProfilePath));
  std::map<unsigned, FeatureRow> ByLine;
  // Inline assembly puts several on a line; the first stands for them all.
  for (const FeatureTableRow &Row : Rows)
    ByLine.try_emplace(Row.Line, Row.Features);
  return ByLine;
}

static std::string profilePath(const std::string &Folder,
                               const std::string &Program) {
  return Folder + "/" + Program + ".json";
}

static Label labelOf(const Trial &Row) {
  Label L{.Trials = 1, .Sdcs = Row.Result == Outcome::Sdc};
  if (!L.Sdcs || !Row.Error)
    return L;
  L.Measured = 1;
  for (const auto [Count, Level] : zip(L.Above, ErrorLevels))
    Count = *Row.Error > Level;
  return L;
}

static Error addLabel(Label &Sum, const Label &More) {
  if (Sum.Trials + More.Trials < Sum.Trials)
    return fail("an instruction has more than 2^32 trials in all");
  Sum += More;
  return Error::success();
}

/// Keeps each input's labels apart, until all are read and programs have names.
class Dataset::Loader {
public:
  Loader(Dataset &Data, WarningReceiver Warn) : Data(Data), Warn(Warn) {}

  Error read(ArrayRef<std::string> Paths, Labelled &Destination) {
    Into = &Destination;
    Seen.clear();
    Campaigns.clear();
    for (const std::string &Path : Paths) {
      const std::string Above =
          std::filesystem::path(Path).replace_filename(".");
      if (sys::fs::equivalent(Path, trialsPath(Above)) &&
          sys::fs::exists(descriptionPath(Above)))
        return fail(Path + ": is part of a campaign; name its folder");
      if (!sys::fs::is_directory(Path))
        SDC_CHECK(addTable(Path));
      else if (sys::fs::exists(labelsPath(Path)))
        SDC_CHECK(addTable(labelsPath(Path)));
      else if (sys::fs::exists(descriptionPath(Path)) || holdsShards(Path))
        SDC_CHECK(addCampaign(Path));
      else
        return fail(Path +
                    ": expected a folder with a campaign.json or a labels.csv");
    }
    return Error::success();
  }

  Error finish() {
    std::vector<ProgramOrigin> Origins;
    for (const Part &P : Parts) {
      ProgramOrigin &Origin = Origins.emplace_back(P.Origin);
      for (const std::string &Print : make_first_range(P.Labels))
        Origin.Code.insert(Print);
    }
    const std::vector<std::string> Names = namePrograms(Origins, Warn);
    for (const auto [P, Name] : zip(Parts, Names)) {
      if (!P.WithoutPtx.empty())
        append_range(P.Into->WithoutPtx[Name], P.WithoutPtx);
      for (const auto &[Print, Labels] : P.Labels) {
        Module &M =
            P.Into->Modules
                .try_emplace(Name + "-" + Print.substr(0, 8), Code.at(Print))
                .first->second;
        M.Program = Name;
        for (const auto &[Line, L] : Labels)
          SDC_CHECK(addLabel(M.Labels[Line], L));
      }
    }
    return Error::success();
  }

private:
  /// The labels of one program in one input.
  struct Part {
    Labelled *Into;
    ProgramOrigin Origin;
    /// By the PTX's fingerprint, and by line.
    std::map<std::string, std::map<unsigned, Label>> Labels;
    std::vector<Example> WithoutPtx;
  };
  struct CountedCampaign {
    std::string Folder;
    Settings Asked;
    /// A hash of each row, by its trial.
    DenseMap<uint64_t, size_t> Rows;
  };

  /// Gives the fingerprint, by which Code holds it.
  Expected<std::string> readPtx(const std::string &Path) {
    SDC_TRY(Ptx, readFile(Path));
    if (StringRef(Ptx).contains(SDCOPT_HANDLER_SYMBOL))
      return fail(Path + ": it is hardened; labels come from plain builds");
    Data.Files.push_back(Path);
    std::string Print = fingerprint(Ptx);
    if (!Code.contains(Print)) {
      SDC_TRY(Features, featuresByLine(Ptx, Path));
      Code[Print] = {{.Ptx = Ptx}, std::move(Features)};
    }
    return Print;
  }

  /// A copy, a shard beside the whole, or a longer run from the same seed holds
  /// the same faults again.
  void dropRepeatedTrials(const std::string &Folder, Campaign &Results) {
    CountedCampaign New;
    New.Folder = Folder;
    New.Asked = Results.Asked;
    New.Asked.Trials = 0;
    for (const Trial &Row : Results.Trials)
      New.Rows[Row.Number] = std::hash<std::string>()(formatTrial(Row));
    for (const CountedCampaign &Old : Campaigns) {
      // Where outcomes differ, the same command has read another input.
      if (Old.Asked != New.Asked || any_of(New.Rows, [&](const auto &Row) {
            return Old.Rows.lookup_or(Row.first, Row.second) != Row.second;
          }))
        continue;
      if (const size_t Repeated =
              std::erase_if(Results.Trials, [&](const Trial &Row) {
                return Old.Rows.contains(Row.Number);
              }))
        Warn(Folder + " repeats " + utostr(Repeated) + " trials of " +
             Old.Folder + ", which count once");
    }
    Campaigns.push_back(std::move(New));
  }

  Error addCampaign(const std::string &Folder) {
    SDC_TRY(Results, loadFinishedCampaign(Folder));
    append_range(Data.Files, campaignFiles(Folder, Results));
    if (Results.Asked.Model == FaultModel::None)
      return fail(Folder +
                  ": `--fault none` changes nothing, and gives no labels");
    if (none_of(Results.Trials,
                [](const Trial &Row) { return Row.PtxLine.has_value(); }))
      return fail(Folder +
                  ": no trial names a PTX line; build the program with "
                  "`nvcc -Xptxas -lineinfo`");
    dropRepeatedTrials(Folder, Results);
    Part New{
        Into,
        {Folder, sys::path::filename(Results.Asked.Command.front()).str()}};
    std::map<std::string, std::string> PrintOfModule;
    for (const Trial &Row : Results.Trials) {
      if (!Row.PtxLine || Row.Result == Outcome::Unreached)
        continue;
      std::string &Print = PrintOfModule[Row.Module];
      if (Print.empty()) {
        SDC_TRY(Read, readPtx(ptxPath(Folder, Row.Module)));
        Print = Read;
      }
      // Machine code that belongs to a store or a branch has no row to label.
      if (Code.at(Print).Features.contains(*Row.PtxLine))
        New.Labels[Print][*Row.PtxLine] += labelOf(Row);
    }
    if (!New.Labels.empty())
      Parts.push_back(std::move(New));
    return Error::success();
  }

  Error addTable(const std::string &Path) {
    if (sys::fs::UniqueID Id;
        !sys::fs::getUniqueID(Path, Id) && !Seen.insert(Id).second) {
      Warn(Path + " is given twice, and counts once");
      return Error::success();
    }
    Data.Files.push_back(Path);
    std::map<std::string, std::string> PrintOfFile;
    // By declared name, or else by file.
    std::map<std::pair<bool, std::string>, Part> Found;
    SDC_CHECK(readLabels(Path, [&](const LabelRow &Row) -> Error {
      if (!Row.Outcomes.Trials)
        return Error::success();
      const std::string File =
          Row.Ptx.empty()
              ? Path
              : (std::filesystem::path(Path).parent_path() / Row.Ptx).string();
      const bool IsDeclared = !Row.Program.empty();
      const std::string Name = IsDeclared ? StringRef(Row.Program).lower()
                                          : sys::path::stem(File).str();
      Part &P =
          Found
              .try_emplace(
                  {IsDeclared, IsDeclared ? Name : File},
                  Part{Into, {IsDeclared ? Path : File, Name, IsDeclared}})
              .first->second;
      if (Row.Ptx.empty()) {
        P.WithoutPtx.push_back({Row.Features, Row.Outcomes});
        return Error::success();
      }
      std::string &Print = PrintOfFile[File];
      if (Print.empty()) {
        SDC_TRY(Read, readPtx(File));
        Print = Read;
      }
      if (!Code.at(Print).Features.contains(Row.Line))
        return fail("line " + Twine(Row.Line) + " of " + Row.Ptx +
                    " has no instruction that writes a register");
      return addLabel(P.Labels[Print][Row.Line], Row.Outcomes);
    }));
    append_range(Parts, make_second_range(Found));
    return Found.empty() ? fail(Path + ": no row has any trials")
                         : Error::success();
  }

  Dataset &Data;
  const WarningReceiver Warn;
  /// Without labels, by fingerprint.
  std::map<std::string, Module> Code;
  std::vector<Part> Parts;
  // Of the list of paths that is being read.
  Labelled *Into = nullptr;
  std::set<sys::fs::UniqueID> Seen;
  std::vector<CountedCampaign> Campaigns;
};

Expected<Dataset> Dataset::load(ArrayRef<std::string> Paths,
                                ArrayRef<std::string> TestPaths,
                                WarningReceiver Warn) {
  Dataset Data;
  Loader Inputs(Data, Warn);
  SDC_CHECK(Inputs.read(Paths, Data.Training));
  SDC_CHECK(Inputs.read(TestPaths, Data.Test));
  SDC_CHECK(Inputs.finish());
  return Data;
}

std::vector<std::string> Dataset::files(const std::string &Profiles) const {
  std::vector<std::string> All = Files;
  if (!Profiles.empty())
    for (const Labelled *Set : {&Training, &Test})
      for (const Module &M : make_second_range(Set->Modules))
        All.push_back(profilePath(Profiles, M.Program));
  return All;
}

Expected<std::vector<std::pair<std::string, std::string>>>
Dataset::filesToSave(const std::string &Folder) const {
  if (!Training.WithoutPtx.empty())
    return fail("labels can be saved only beside their PTX, and those of '" +
                Training.WithoutPtx.begin()->first + "' name none");
  std::vector<std::pair<std::string, std::string>> Saved;
  std::string Table = labelsHeader();
  for (const auto &[Name, M] : Training.Modules) {
    const std::string Path = ptxPath(Folder, Name);
    if (expectedToOptional(readFile(Path)) != M.Ptx)
      Saved.emplace_back(Path, M.Ptx);
    for (const auto &[Line, L] : M.Labels)
      Table += formatLabel({M.Program, Name + ".ptx", Line, L});
  }
  Saved.emplace_back(labelsPath(Folder), Table);
  return Saved;
}

std::vector<LabelledPtx> Dataset::code() const {
  const auto All = make_second_range(Training.Modules);
  return {All.begin(), All.end()};
}

Expected<LabelledPrograms> Dataset::programs(const std::string &Profiles,
                                             Use For) const {
  const auto &[Modules, WithoutPtx] = For == Use::Test ? Test : Training;
  if (!Profiles.empty() && !WithoutPtx.empty())
    return fail("a profile needs PTX, and the labels of '" +
                WithoutPtx.begin()->first + "' name none");
  LabelledPrograms All = WithoutPtx;
  for (const auto &[Name, M] : Modules) {
    SDC_TRY(Features, Profiles.empty()
                          ? M.Features
                          : featuresByLine(M.Ptx, Name + ".ptx",
                                           profilePath(Profiles, M.Program)));
    for (const auto &[Line, L] : M.Labels)
      All[M.Program].push_back({Features.at(Line), L});
  }
  for (auto &[Name, Examples] : All)
    sort(Examples, [](const Example &A, const Example &B) {
      return std::tie(A.Features.Values, A.Outcomes) <
             std::tie(B.Features.Values, B.Outcomes);
    });
  return All;
}

} // namespace sdc
