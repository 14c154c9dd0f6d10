// What a build protected and why, on source lines that are shaded by risk.
#include "report/Page.h"
#include "support/Files.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <cmath>

using namespace llvm;

namespace sdc::report {

static constexpr uint64_t MostSourceBytes = 16 << 20;
static constexpr size_t MostLineBytes = 400, MostInstructions = 100;
/// Lines shown on either side of one that has instructions.
static constexpr size_t Context = 2;
/// With more functions than this, all start closed.
static constexpr size_t MostOpen = 4;

/// The SDCs to expect of an instruction, up to a factor for the whole function.
static double riskOf(const Decision &D) { return D.Executions * D.Score; }

/// In a moved tree, the longest end of Name that is there.
static std::string locateSource(StringRef Name, const PageOptions &Options) {
  if (!Options.SourceFolder.empty())
    for (StringRef End = Name; !End.empty(); End = End.split('/').second)
      if (std::string Moved = Options.SourceFolder + "/" + End.str();
          sys::fs::is_regular_file(Moved))
        return Moved;
  return Name.str();
}

std::vector<std::string> sourceFilesOf(const BuildInput &Build,
                                       const PageOptions &Options) {
  std::set<StringRef> Names;
  for (const FunctionReport &F : Build.Functions)
    for (const Decision &D : F.Decisions)
      Names.insert(D.File);
  std::vector<std::string> Files;
  Files.reserve(Names.size());
  for (const StringRef Name : Names)
    Files.push_back(locateSource(Name, Options));
  return Files;
}

namespace {

/// The instructions of one source line, or of a whole function.
struct Group {
  double Risk = 0;
  unsigned Instructions = 0, Protected = 0;
  std::map<std::string, unsigned> LeftOut;

  void add(const Decision &D) {
    Risk += riskOf(D);
    ++Instructions;
    ++(D.Protected ? Protected : LeftOut[D.Reason]);
  }
  std::optional<double> shareOf(double Part) const {
    return Risk > 0 ? std::optional(Part / Risk) : std::nullopt;
  }
};

struct SourceFile {
  std::vector<std::string> Lines;
  /// Why the lines are missing, or may not be the ones that were compiled.
  std::string Problem;
};

/// Reads each file that one report names, once.
class Sources {
public:
  Sources(StringRef Report, const PageOptions &Options) : Options(Options) {
    HasTime = !sys::fs::status(Report, OfReport);
  }

  const SourceFile &operator[](StringRef Name) {
    const auto [Entry, IsNew] = Files.try_emplace(Name.str());
    if (IsNew && Options.QuotesSource)
      Entry->second = load(locateSource(Name, Options));
    return Entry->second;
  }

private:
  SourceFile load(const std::string &Path) const {
    sys::fs::file_status Status;
    if (sys::fs::status(Path, Status) || !sys::fs::is_regular_file(Status))
      return {{}, "The file was not found; --source-folder says where it is."};
    if (Status.getSize() > MostSourceBytes)
      return {{}, "The file is larger than the limit of 16 MiB."};
    Expected<std::string> Text = readText(Path);
    if (!Text)
      return {{}, toString(Text.takeError())};
    SourceFile File;
    for (StringRef Rest = *Text; !Rest.empty();
         Rest = Rest.split('\n').second) {
      const StringRef Line = Rest.split('\n').first.rtrim();
      File.Lines.push_back(Line.take_front(MostLineBytes).str() +
                           (Line.size() > MostLineBytes ? "…" : ""));
    }
    if (HasTime &&
        Status.getLastModificationTime() > OfReport.getLastModificationTime())
      File.Problem = "The file is newer than the report, so its lines may "
                     "have moved.";
    return File;
  }

  const PageOptions &Options;
  sys::fs::file_status OfReport;
  bool HasTime;
  std::map<std::string, SourceFile> Files;
};

} // namespace

static std::string reasonsOf(const std::map<std::string, unsigned> &LeftOut) {
  std::vector<std::string> Parts;
  Parts.reserve(LeftOut.size());
  for (const auto &[Reason, Count] : LeftOut)
    Parts.push_back(Reason + " (" + whole(Count) + ")");
  return join(Parts, ", ");
}

static std::string outOf(unsigned Part, unsigned All) {
  return whole(Part) + " of " + whole(All);
}

/// The square root keeps lesser risks visible beside a hot loop's.
static Attribute shade(double Risk, double Highest) {
  const double Depth = Highest > 0 ? std::sqrt(Risk / Highest) : 0;
  return {"style", formatv("background:rgba(230,110,20,{0:F2})", Depth / 2)};
}

static Markup listLines(const std::map<size_t, Group> &Lines,
                        const SourceFile &File, const Group &All,
                        double Highest) {
  Table Listing({">Line", ">Risk", ">Protected", "Source", "Left out"});
  const auto Quote = [&](size_t Line) {
    return tag("code", Line <= File.Lines.size() ? File.Lines[Line - 1] : "");
  };
  std::set<size_t> Shown;
  for (const size_t Line : make_first_range(Lines))
    for (size_t Near = std::max(Line, Context + 1) - Context;
         Near <= Line + Context; ++Near)
      if (Near == Line || Near <= File.Lines.size())
        Shown.insert(Near);
  for (const size_t Line : Shown) {
    if (Line != *Shown.begin() && !Shown.contains(Line - 1) &&
        !File.Lines.empty())
      Listing.add({"⋮", "", "", "", ""});
    const auto Found = Lines.find(Line);
    if (Found == Lines.end()) {
      Listing.add({utostr(Line), "", "", Quote(Line), ""});
      continue;
    }
    const Group &OnLine = Found->second;
    Listing.add({utostr(Line), percent(All.shareOf(OnLine.Risk)),
                 outOf(OnLine.Protected, OnLine.Instructions), Quote(Line),
                 reasonsOf(OnLine.LeftOut)},
                {shade(OnLine.Risk, Highest)});
  }
  return Listing.markup("listing");
}

static Markup listSource(const FunctionReport &F, const Group &All,
                         Sources &Files) {
  MapVector<StringRef, std::map<size_t, Group>> ByFile;
  Group Unplaced;
  double Highest = 0;
  for (const Decision &D : F.Decisions) {
    if (D.File.empty() || D.Line == 0) {
      Unplaced.add(D);
      continue;
    }
    Group &Line = ByFile[D.File][D.Line];
    Line.add(D);
    Highest = std::max(Highest, Line.Risk);
  }
  if (ByFile.empty())
    return note("There are no source lines. Build with -lineinfo to see them.");

  Markup Result;
  for (const auto &[Name, Lines] : ByFile) {
    const SourceFile &File = Files[Name];
    Result += tag("h4", Name);
    if (!File.Problem.empty())
      Result += note(File.Problem);
    else if (!File.Lines.empty() && Lines.rbegin()->first > File.Lines.size())
      Result += note("The file is shorter than the one that was compiled.");
    Result += listLines(Lines, File, All, Highest);
  }
  if (Unplaced.Instructions)
    Result +=
        tag("p", {{"class", "hint"}},
            "On no line: " + counted(Unplaced.Instructions, "instruction") +
                " with " + percent(All.shareOf(Unplaced.Risk)) +
                " of the risk, " + whole(Unplaced.Protected) + " protected.");
  return Result;
}

static Markup listInstructions(const FunctionReport &F, const Group &All) {
  auto Riskiest = to_vector(make_pointer_range(F.Decisions));
  sort(Riskiest, [](const Decision *A, const Decision *B) {
    return std::pair(-riskOf(*A), A) < std::pair(-riskOf(*B), B);
  });
  Table Rows({">PTX line", "Instruction", "Source", ">Executions", ">SDC rate",
              ">Risk", ">Severe", "Severity rule", "Decision"});
  for (const Decision *D : ArrayRef(Riskiest).take_front(MostInstructions))
    Rows.add({utostr(D->PtxLine), tag("code", D->Opcode),
              D->Line
                  ? sys::path::filename(D->File).str() + ":" + utostr(D->Line)
                  : "",
              formatv("{0:F1}", D->Executions).str(), percent(D->Score),
              percent(All.shareOf(riskOf(*D))), percent(D->SevereShare),
              D->Branch, D->Protected ? "protected" : D->Reason},
             {shade(riskOf(*D), riskOf(*Riskiest.front()))});
  return fold(Riskiest.size() > MostInstructions
                  ? "The riskiest " + outOf(MostInstructions, Riskiest.size()) +
                        " instructions"
                  : "Instructions, by risk",
              Rows.markup(),
              none_of(F.Decisions, [](const Decision &D) { return D.Line; }));
}

static Markup describeFunction(const FunctionReport &F, Sources &Files) {
  Markup Result;
  for (const std::string &Warning : F.Warnings)
    Result += note(Warning);
  if (!F.UnknownOpcodes.empty())
    Result += note("Unknown opcodes: " + join(F.UnknownOpcodes, ", "));
  if (!F.LeftOut.empty())
    Result += tag("p", "Left out: " + reasonsOf(F.LeftOut) + ".");
  if (F.Decisions.empty())
    return Result;
  Group All;
  for (const Decision &D : F.Decisions)
    All.add(D);
  return Result + listSource(F, All, Files) + listInstructions(F, All);
}

Markup describeBuild(const BuildInput &Build, const PageOptions &Options) {
  if (Build.Functions.empty())
    return tag("p", "The build has no device code.");
  Sources Files(Build.Path, Options);
  Table Overview({"Function", "Source", "Target", "Policy", ">Protected",
                  ">Predicted coverage", ">Of severe SDCs", ">Predicted time",
                  ">Warnings"});
  Markup Details;
  for (const FunctionReport &F : Build.Functions) {
    const Markup Name =
        tag("code", F.Demangled) + (F.IsKernel ? "" : " (device function)");
    // Nothing is predicted of a function that was never considered.
    const auto IfPredicted = [&](double Value) {
      return F.Decisions.empty() ? std::nullopt : std::optional(Value);
    };
    Overview.add(
        {Name,
         tag("span", {{"title", F.Source}}, sys::path::filename(F.Source)),
         F.Target, F.Policy, outOf(F.Protected, F.Instructions),
         percent(IfPredicted(F.Predicted.Coverage)),
         percent(IfPredicted(F.Predicted.SevereCoverage)),
         times(IfPredicted(F.Predicted.Time)),
         F.Warnings.empty() ? "" : whole(F.Warnings.size())});
    Details +=
        fold(tag("b", Name) + " for " + F.Target, describeFunction(F, Files),
             Build.Functions.size() <= MostOpen);
  }
  return Overview.markup() +
         tag("p", {{"class", "hint"}},
             "Risk is the predicted share of a function's SDCs, before "
             "protection, that start in a line or an instruction. A line "
             "counts only the instructions that write a register.") +
         Details;
}

} // namespace sdc::report
