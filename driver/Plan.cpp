#include "driver/Plan.h"

#include "driver/Words.h"
#include "support/Process.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Path.h"

#include <filesystem>

using namespace llvm;

namespace sdc::driver {

bool Step::has(StringRef Flag) const { return is_contained(Arguments, Flag); }

std::string Step::valueOf(StringRef Flag) const {
  for (size_t At = Arguments.size(); At-- > 1;)
    if (Arguments[At - 1] == Flag)
      return Arguments[At];
  return "";
}

bool setsVariable(StringRef Line) {
  if (!Line.consume_front(StepPrefix))
    return false;
  return Line.drop_while([](char C) { return isAlnum(C) || C == '_'; })
      .starts_with("=");
}

StringRef imageFile(StringRef Word) {
  return Word.starts_with("--image") ? Word.split(",file=").second : "";
}

Plan Plan::parse(StringRef DryRun) {
  Plan Parsed;
  for (const StringRef Line : split(DryRun, '\n')) {
    if (!Line.starts_with(StepPrefix))
      continue;
    const StringRef Text = Line.drop_front(StepPrefix.size());
    if (setsVariable(Line)) {
      const auto [Name, Value] = Text.split('=');
      Parsed.Variables[Name.str()] = Value.str();
      Parsed.VariableLines += (Line + "\n").str();
    } else if (Text.starts_with("-- Filter Dependencies --")) {
      const StringRef File = Text.split(" > ").second;
      Parsed.DependencyFiles.push_back(File.empty() ? "-" : File.str());
    } else if (const auto Words = splitWords(Text); !Words.empty()) {
      Parsed.Steps.push_back({sys::path::filename(Words.front()).str(),
                              {Words.begin() + 1, Words.end()}});
    }
  }
  return Parsed;
}

std::string Plan::variable(const std::string &Name) const {
  const auto Found = Variables.find(Name);
  return Found == Variables.end() ? "" : Found->second;
}

size_t Plan::count(StringRef Tool) const {
  return count_if(Steps, [&](const Step &S) { return S.Tool == Tool; });
}

std::string Plan::pathOf(StringRef Tool) const {
  const std::string Search = variable("CICC_PATH") + ":" + variable("PATH");
  std::vector<std::string> Folders;
  for (const StringRef Folder : split(Search, ':'))
    if (!Folder.empty())
      Folders.push_back(Folder.str());
  return findProgram(Tool, Folders).value_or("");
}

static void addOnce(std::vector<std::string> &List, StringRef Item) {
  if (!is_contained(List, Item))
    List.push_back(Item.str());
}

// nvcc writes `ptxas -arch=A FLAGS INPUT [-o OUTPUT]`.
static ArrayRef<std::string> upToInput(const Step &Ptxas) {
  const ArrayRef<std::string> Words = Ptxas.Arguments;
  const bool HasOutput = Words.size() > 2 && Words.end()[-2] == "-o";
  return Words.drop_back(HasOutput ? 2 : 0);
}

StringRef assembledFile(const Step &S) {
  if (S.Tool != "ptxas" || S.Arguments.empty())
    return "";
  return upToInput(S).back();
}

void addAssembly(const Step &Ptxas, Assembly &Into) {
  Into.Flags.clear();
  for (StringRef Word : upToInput(Ptxas).drop_back()) {
    if (!Word.consume_front("-arch="))
      Into.Flags.push_back(Word.str());
    else if (Word.starts_with("sm_"))
      addOnce(Into.Architectures, Word);
  }
}

static void addAssembly(const Plan &Whole, StringRef Ptx, Assembly &Into) {
  if (Ptx.empty())
    return;
  for (const Step &S : Whole.Steps) {
    if (assembledFile(S) == Ptx)
      addAssembly(S, Into);
    Into.ShipsPtx |= any_of(
        S.Arguments, [&](StringRef Word) { return imageFile(Word) == Ptx; });
  }
}

Assembly Plan::assemblyOfFile(StringRef Ptx) const {
  Assembly Found;
  addAssembly(*this, Ptx, Found);
  return Found;
}

Assembly Plan::assemblyOfTarget(StringRef Virtual) const {
  Assembly Found;
  for (const Step &S : Steps)
    if (S.Tool == "cicc" && S.valueOf("-arch") == Virtual)
      addAssembly(*this, S.valueOf("-o"), Found);
  return Found;
}

/// Empty if it names none.
static std::string outputOf(const Step &S) {
  // nvcc asks the host compiler for the name of ar.
  if (S.Arguments.size() > 1 && S.Arguments.front() == "cr")
    return S.Arguments[1];
  for (StringRef Word : S.Arguments)
    if (S.Tool == "fatbinary" && Word.consume_front("--create="))
      return Word.str();
  return S.valueOf("-o");
}

std::vector<std::string> Plan::outputs() const {
  std::vector<std::string> Files = DependencyFiles;
  append_range(Files, map_range(Steps, outputOf));
  erase_if(Files, [](StringRef File) { return File.empty() || File == "-"; });
  return Files;
}

std::vector<std::string> Plan::sources() const {
  std::vector<std::string> Files = ptxInputs();
  for (const Step &S : Steps)
    if (S.Tool == "cicc")
      addOnce(Files, S.valueOf("--orig_src_file_name"));
  return Files;
}

bool compilesStub(const Step &S) {
  return S.has("-c") && any_of(S.Arguments, [](StringRef Word) {
           return Word.ends_with(".cudafe1.cpp");
         });
}

bool Plan::compilesHostCode() const { return any_of(Steps, compilesStub); }

std::string Plan::objectOf(StringRef Source) const {
  std::string Object;
  bool IsCurrent = false;
  for (const Step &S : Steps) {
    // A link or an archive takes it in.
    if (!Object.empty() && S.has(Object) && outputOf(S) != Object &&
        S.Tool != "rm")
      return "";
    if (S.Tool == "cicc")
      IsCurrent = S.valueOf("--orig_src_file_name") == Source;
    else if (IsCurrent && compilesStub(S))
      Object = outputOf(S);
  }
  return Object.empty()
             ? ""
             : std::filesystem::absolute(Object).lexically_normal().string();
}

/// The files of device code that some step reads and no earlier step wrote.
static std::vector<std::string>
deviceInputs(const Plan &Whole, function_ref<bool(StringRef)> Wanted) {
  std::vector<std::string> Inputs;
  StringSet<> Written;
  for (const Step &S : Whole.Steps) {
    Written.insert(outputOf(S));
    const auto Read = [&](StringRef File) {
      if (Wanted(File) && !Written.contains(File))
        addOnce(Inputs, File);
    };
    Read(assembledFile(S));
    for (const StringRef Word : S.Arguments) {
      if (S.Tool == "nvlink")
        Read(Word);
      else if (S.Tool == "fatbinary")
        Read(imageFile(Word));
    }
  }
  return Inputs;
}

std::vector<std::string> Plan::ptxInputs() const {
  return deviceInputs(*this, [&](StringRef File) {
    return File.ends_with(".ptx") ||
           (!File.empty() && any_of(Steps, [&](const Step &S) {
             return assembledFile(S) == File;
           }));
  });
}

std::vector<std::string> Plan::binaryInputs() const {
  return deviceInputs(*this, [](StringRef File) {
    return File.ends_with(".cubin") || File.ends_with(".fatbin");
  });
}

} // namespace sdc::driver
