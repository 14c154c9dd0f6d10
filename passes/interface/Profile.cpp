#include "passes/interface/Profile.h"

#include "passes/Session.h"
#include "passes/analysis/Frequency.h"
#include "ptx/Operation.h"
#include "support/Files.h"
#include "support/Json.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace sdc {

static constexpr int ProfileVersion = 1;

std::string codeOf(const ptx::Function &F) {
  // nvcc puts a hash of the file's path into the names of unnamed namespaces
  // and of what is `static`.
  const std::string Name = demangle(F.Name);
  std::string Text = StringRef(Name).contains("_INTERNAL_") ? "" : Name;
  for (const ptx::Statement &S : F.Body)
    if (S.Kind == ptx::Statement::Instruction)
      for (const ptx::Token &Word : S.Words)
        if (&Word == S.Words.data() || !Word.isIdentifier() ||
            Word.Text.starts_with("%"))
          Text += Word.Text;
  return utohexstr(xxh3_64bits(Text), true, 16);
}

std::string Profile::format() const {
  Json Document{{"version", ProfileVersion},
                {"command", Command},
                {"profiled", Json::array()}};
  for (const auto &[Code, F] : Functions) {
    Json Rows = Json::array();
    for (const auto &[Index, I] : F.Instructions)
      Rows.push_back(
          {{"index", Index},
           {"executions", I.Executions},
           {"log2_magnitude", I.Magnitude ? Json(*I.Magnitude) : Json()},
           {"true_share", I.TrueShare ? Json(*I.TrueShare) : Json()}});
    Document["profiled"].push_back(
        {{"name", F.Name}, {"code", Code}, {"instructions", Rows}});
  }
  return formatJson(Document);
}

Expected<Profile> Profile::load(StringRef Path) {
  SDC_TRY(Text, readText(Path));
  return readJson(Text, Path, [&](const Json &Document) -> Expected<Profile> {
    if (!Document.contains("profiled"))
      return fail(Path + ": this is not what `sdctool profile` writes");
    SDC_CHECK(requireVersion(Document, ProfileVersion, Path));
    Profile Result{Document.at("command")};
    for (const Json &Entry : Document.at("profiled")) {
      FunctionProfile &F = Result.Functions[Entry.at("code")];
      F.Name = Entry.at("name");
      for (const Json &Row : Entry.at("instructions")) {
        if (!Row.at("index").is_number_unsigned() ||
            !Row.at("executions").is_number_unsigned())
          return fail(Path + ": " + F.Name +
                      ": an index or a count is not a whole number");
        InstructionProfile &I = F.Instructions[Row.at("index")];
        I.Executions = Row.at("executions");
        if (!Row.at("log2_magnitude").is_null())
          I.Magnitude = Row.at("log2_magnitude");
        if (!Row.value("true_share", Json()).is_null())
          I.TrueShare = Row.at("true_share");
        if (I.TrueShare && (*I.TrueShare < 0 || *I.TrueShare > 1))
          return fail(Path + ": " + F.Name +
                      ": a true_share is not between 0 and 1");
      }
    }
    return Result;
  });
}

static void annotate(Function &F, const FunctionProfile &Measured) {
  for (BasicBlock &Block : F) {
    std::optional<uint64_t> Runs;
    for (Instruction &I : Block) {
      const auto Where = ptx::siteOf(I);
      const auto Found = Where ? Measured.Instructions.find(Where->Index)
                               : Measured.Instructions.end();
      if (Found == Measured.Instructions.end())
        continue;
      Runs = std::max(Runs.value_or(0), Found->second.Executions);
      if (Found->second.Magnitude)
        setMeasured(I, Measure::Magnitude, *Found->second.Magnitude);
      if (Found->second.TrueShare)
        setMeasured(I, Measure::TrueShare, *Found->second.TrueShare);
    }
    if (Runs)
      setMeasured(*Block.getTerminator(), Measure::Executions, *Runs);
  }
}

Error applyProfile(StringRef Path, const ptx::Module &Source, Module &Lifted) {
  SDC_TRY(Loaded, Profile::load(Path));
  const auto &Functions = Loaded.Functions;
  for (const auto [F, Parsed] : zip(Lifted, Source.Functions)) {
    const auto Found = Functions.find(codeOf(Parsed));
    if (Found != Functions.end()) {
      annotate(F, Found->second);
      continue;
    }
    const bool Changed = any_of(Functions, [&](const auto &Entry) {
      return Entry.second.Name == Parsed.Name;
    });
    return fail(Path + ": a profile of other code: " + demangle(Parsed.Name) +
                (Changed ? " has changed" : " is not in it") +
                "; profile nvcc's build of this source with these flags");
  }
  return Error::success();
}

Error applyProfile(Module &M, Session &S) {
  if (S.Options.ProfilePath.empty())
    return Error::success();
  S.changedFunctions();
  return applyProfile(S.Options.ProfilePath, S.source(), M);
}

} // namespace sdc
