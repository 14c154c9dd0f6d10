#include "measure/Dataset.h"

#include "injector/Fingerprint.h"
#include "injector/Results.h"
#include "passes/FeatureTable.h"
#include "runtime/Mailbox.h"

#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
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

Expected<Dataset::Module &> Dataset::moduleFor(const std::string &Program,
                                               const std::string &PtxPath) {
  SDC_TRY(Ptx, readFile(PtxPath));
  if (StringRef(Ptx).contains(SDCOPT_HANDLER_SYMBOL))
    return fail(PtxPath + ": it is hardened; labels come from plain builds");
  // The name goes into a file's name and a spreadsheet's cell.
  std::string Name = Program;
  std::replace_if(
      Name.begin(), Name.end(), [](char C) { return !isAlnum(C); }, '_');
  Module &M = Modules[Name + "-" + fingerprint(Ptx).substr(0, 8)];
  if (!M.Ptx.empty())
    return M;
  SDC_TRY(Features, featuresByLine(Ptx, PtxPath));
  M = {Name, Ptx, {}, std::move(Features)};
  return M;
}

Error Dataset::addCampaign(const std::string &Folder) {
  SDC_TRY(Results, loadCampaign(Folder));
  const std::string Program =
      sys::path::filename(Results.Asked.Command.front()).str();
  std::map<std::string, Module *> ByFingerprint;
  for (const Trial &Row : Results.Trials) {
    if (!Row.PtxLine)
      continue;
    Module *&M = ByFingerprint[Row.Module];
    if (!M) {
      SDC_TRY(Found, moduleFor(Program, ptxPath(Folder, Row.Module)));
      M = &Found;
    }
    // Machine code that belongs to a store or a branch has no row to label.
    if (!M->Features.contains(*Row.PtxLine))
      continue;
    Label &L = M->Labels[*Row.PtxLine];
    ++L.Trials;
    L.Sdcs += Row.Result == Outcome::Sdc;
    if (Row.Result != Outcome::Sdc || !Row.Error)
      continue;
    ++L.Measured;
    for (const auto [Count, Level] : zip(L.Above, ErrorLevels))
      Count += *Row.Error > Level;
  }
  if (ByFingerprint.empty())
    return fail(Folder + ": no trial names a PTX line; build the program with "
                         "`nvcc -Xptxas -lineinfo`");
  return Error::success();
}

Error Dataset::addLabels(const std::string &Path) {
  std::map<std::pair<std::string, std::string>, Module *> Known;
  bool IsEmpty = true;
  SDC_CHECK(readLabels(Path, [&](const LabelRow &Row) -> Error {
    if (!Row.Outcomes.Trials)
      return Error::success();
    IsEmpty = false;
    const std::string Program =
        Row.Program.empty()
            ? sys::path::stem(Row.Ptx.empty() ? Path : Row.Ptx).str()
            : StringRef(Row.Program).lower();
    if (Row.Ptx.empty()) {
      WithoutPtx[Program].push_back({Row.Features, Row.Outcomes});
      return Error::success();
    }
    Module *&M = Known[{Program, Row.Ptx}];
    if (!M) {
      SDC_TRY(Found,
              moduleFor(Program,
                        std::filesystem::path(Path).parent_path() / Row.Ptx));
      M = &Found;
    }
    if (!M->Features.contains(Row.Line))
      return fail("line " + Twine(Row.Line) + " of " + Row.Ptx +
                  " has no instruction that writes a register");
    Label &Sum = M->Labels[Row.Line];
    if (Sum.Trials + Row.Outcomes.Trials < Sum.Trials)
      return fail("this instruction has more than 2^32 trials in all");
    Sum += Row.Outcomes;
    return Error::success();
  }));
  return IsEmpty ? fail(Path + ": no row has any trials") : Error::success();
}

Expected<Dataset> Dataset::load(const std::vector<std::string> &Paths) {
  Dataset Data;
  for (const std::string &Path : Paths) {
    if (!sys::fs::is_directory(Path))
      SDC_CHECK(Data.addLabels(Path));
    else if (sys::fs::exists(labelsPath(Path)))
      SDC_CHECK(Data.addLabels(labelsPath(Path)));
    else if (sys::fs::exists(descriptionPath(Path)))
      SDC_CHECK(Data.addCampaign(Path));
    else
      return fail(Path +
                  ": expected a folder with a campaign.json or a labels.csv");
  }
  return Data;
}

Error Dataset::save(const std::string &Folder) const {
  if (!WithoutPtx.empty())
    return fail("labels can be saved only beside their PTX, and those of '" +
                WithoutPtx.begin()->first + "' name none");
  SDC_CHECK(makeFolder(Folder));
  std::string Table = labelsHeader();
  for (const auto &[Name, M] : Modules) {
    SDC_CHECK(writeFile(ptxPath(Folder, Name), M.Ptx));
    for (const auto &[Line, L] : M.Labels)
      Table += formatLabel({M.Program, Name + ".ptx", Line, L});
  }
  return writeFile(labelsPath(Folder), Table);
}

Expected<LabelledPrograms>
Dataset::programs(const std::string &Profiles) const {
  if (!Profiles.empty() && !WithoutPtx.empty())
    return fail("a profile needs PTX, and the labels of '" +
                WithoutPtx.begin()->first + "' name none");
  LabelledPrograms All = WithoutPtx;
  for (const auto &[Name, M] : Modules) {
    SDC_TRY(Features,
            Profiles.empty()
                ? M.Features
                : featuresByLine(M.Ptx, Name + ".ptx",
                                 Profiles + "/" + M.Program + ".json"));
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
