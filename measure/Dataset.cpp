#include "measure/Dataset.h"

#include "injector/Listing.h"
#include "injector/Results.h"
#include "passes/FeatureTable.h"
#include "runtime/Mailbox.h"
#include "support/Csv.h"
#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <cmath>
#include <set>

using namespace llvm;

namespace sdc {

static constexpr char Version[] = "1";

static std::string labelsPath(const std::string &Folder) {
  return Folder + "/labels.csv";
}

static std::vector<std::string> columns() {
  std::vector<std::string> Names{"version", "program", "ptx",     "line",
                                 "trials",  "sdcs",    "measured"};
  for (const double Level : ErrorLevels)
    Names.push_back(formatv("above_1e{0}", std::lround(std::log10(Level))));
  return Names;
}

/// The counts of a label, in the order of their columns.
template <typename AnyLabel> static auto countsOf(AnyLabel &L) {
  std::vector Counts{&L.Trials, &L.Sdcs, &L.Measured};
  for (auto &Count : L.Above)
    Counts.push_back(&Count);
  return Counts;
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
  Module &M = Modules[Name + "-" + sass::fingerprint(Ptx).substr(0, 8)];
  if (!M.Ptx.empty())
    return M;
  SDC_TRY(Rows, extractFeatures(Ptx, PtxPath));
  M = {Name, Ptx};
  // Inline assembly puts several on a line; the first stands for them all.
  for (const FeatureTableRow &Row : Rows)
    M.Features.try_emplace(Row.Line, Row.Features);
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

Error Dataset::addLabels(const std::string &Folder) {
  const std::string Path = labelsPath(Folder);
  SDC_TRY(Text, readFile(Path));
  const std::vector<std::string> Names = columns();
  std::map<std::pair<std::string, std::string>, Module *> Known;
  return readCsv(Text, Path, Names, [&](ArrayRef<std::string> Cells) -> Error {
    if (StringRef(Cells[0]).trim() != Version)
      return fail("format version " + Cells[0] +
                  " is not known to this sdcopt, "
                  "which reads version " +
                  Version);
    Module *&M = Known[{Cells[1], Cells[2]}];
    if (!M) {
      SDC_TRY(Found,
              moduleFor(StringRef(Cells[1]).trim().str(),
                        Folder + "/" + StringRef(Cells[2]).trim().str()));
      M = &Found;
    }
    unsigned Line = 0;
    SDC_CHECK(parseCell(Names[3], Cells[3], Line));
    if (!M->Features.contains(Line))
      return fail("line " + Twine(Line) + " of " + Cells[2] +
                  " has no instruction that writes a register");
    Label Read;
    unsigned Before = ~0U;
    for (const auto [Name, Cell, Count, Sum] :
         zip(drop_begin(Names, 4), Cells.drop_front(4), countsOf(Read),
             countsOf(M->Labels[Line]))) {
      SDC_CHECK(parseCell(Name, Cell, *Count));
      if (*Count > std::exchange(Before, *Count))
        return fail("'" + Name +
                    "' is larger than the count that it is part of");
      *Sum += *Count;
    }
    return Error::success();
  });
}

Expected<Dataset> Dataset::load(const std::vector<std::string> &Paths) {
  Dataset Data;
  for (const std::string &Path : Paths) {
    if (sys::fs::exists(labelsPath(Path)))
      SDC_CHECK(Data.addLabels(Path));
    else if (sys::fs::exists(descriptionPath(Path)))
      SDC_CHECK(Data.addCampaign(Path));
    else
      return fail(Path +
                  ": expected a folder with a campaign.json or a labels.csv");
  }
  return Data;
}

Error Dataset::save(const std::string &Folder) const {
  SDC_CHECK(makeFolder(Folder));
  std::string Table = formatCsvRow(columns());
  for (const auto &[Name, M] : Modules) {
    SDC_CHECK(writeFile(ptxPath(Folder, Name), M.Ptx));
    for (const auto &[Line, L] : M.Labels) {
      std::vector<std::string> Cells{Version, M.Program, Name + ".ptx",
                                     utostr(Line)};
      for (const unsigned *Count : countsOf(L))
        Cells.push_back(utostr(*Count));
      Table += formatCsvRow(Cells);
    }
  }
  return writeFile(labelsPath(Folder), Table);
}

std::vector<Example> Dataset::examples(StringRef LeftOut) const {
  std::map<std::string, double> Trials;
  for (const auto &[Name, M] : Modules)
    for (const auto &[Line, L] : M.Labels)
      Trials[M.Program] += L.Trials;
  std::vector<Example> Examples;
  for (const auto &[Name, M] : Modules)
    for (const auto &[Line, L] : M.Labels)
      if (M.Program != LeftOut && L.Trials)
        Examples.push_back({M.Features.at(Line), L, 1 / Trials[M.Program]});
  return Examples;
}

uint64_t Dataset::trials() const {
  uint64_t Total = 0;
  for (const Example &E : examples())
    Total += E.Outcomes.Trials;
  return Total;
}

size_t Dataset::programs() const {
  std::set<StringRef> Names;
  for (const auto &[Name, M] : Modules)
    Names.insert(M.Program);
  return Names.size();
}

} // namespace sdc
