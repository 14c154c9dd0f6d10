#include "passes/interface/Report.h"

#include "support/Json.h"

using namespace llvm;

namespace sdc {

static constexpr int ReportVersion = 1;

/// Each calls Visit with each field's name in the JSON and the field.
static void fieldsOfDecision(auto &D, auto Visit) {
  Visit("index", D.Index);
  Visit("ptx_line", D.PtxLine);
  Visit("opcode", D.Opcode);
  Visit("file", D.File);
  Visit("line", D.Line);
  Visit("executions", D.Executions);
  Visit("score", D.Score);
  Visit("severe_share", D.SevereShare);
  Visit("branch", D.Branch);
  Visit("protected", D.Protected);
  Visit("reason", D.Reason);
}

static void fieldsOfFunction(auto &F, auto Visit) {
  Visit("name", F.Name);
  Visit("demangled", F.Demangled);
  Visit("source", F.Source);
  Visit("target", F.Target);
  Visit("policy", F.Policy);
  Visit("instructions", F.Instructions);
  Visit("protected", F.Protected);
  Visit("left_out", F.LeftOut);
  Visit("unknown_opcodes", F.UnknownOpcodes);
  Visit("warnings", F.Warnings);
  Visit("plain_registers", F.PlainRegisters);
  Visit("register_limit", F.RegisterLimit);
  Visit("predicted_coverage", F.Predicted.Coverage);
  Visit("predicted_severe_coverage", F.Predicted.SevereCoverage);
  Visit("predicted_time", F.Predicted.Time);
}

static const char *listName(bool IsKernel) {
  return IsKernel ? "kernels" : "functions";
}

std::string formatReport(ArrayRef<FunctionReport> Functions) {
  Json Document{{"version", ReportVersion},
                {listName(true), Json::array()},
                {listName(false), Json::array()}};
  for (const FunctionReport &F : Functions) {
    Json Entry;
    fieldsOfFunction(F, writeTo(Entry));
    if (!F.Object.empty())
      Entry["object"] = F.Object;
    if (!F.Versions.empty())
      Entry["versions"] = F.Versions;
    if (!F.NotRehearsed.empty())
      Entry["not_rehearsed"] = F.NotRehearsed;
    Json &Decisions = Entry["decisions"] = Json::array();
    for (const Decision &D : F.Decisions)
      fieldsOfDecision(D, writeTo(Decisions.emplace_back()));
    Document[listName(F.IsKernel)].push_back(std::move(Entry));
  }
  return formatJson(Document);
}

Expected<std::vector<FunctionReport>> parseReport(StringRef Text,
                                                  StringRef File) {
  using Reports = std::vector<FunctionReport>;
  return readJson(Text, File, [&](const Json &Document) -> Expected<Reports> {
    SDC_CHECK(requireVersion(Document, ReportVersion, File));
    Reports Functions;
    for (const bool IsKernel : {true, false})
      for (const Json &Entry : Document.at(listName(IsKernel))) {
        FunctionReport &F = Functions.emplace_back();
        F.IsKernel = IsKernel;
        fieldsOfFunction(F, readFrom(Entry));
        F.Object = Entry.value("object", "");
        F.Versions = Entry.value("versions", F.Versions);
        F.NotRehearsed = Entry.value("not_rehearsed", "");
        for (const Json &Row : Entry.at("decisions"))
          fieldsOfDecision(F.Decisions.emplace_back(), readFrom(Row));
      }
    return Functions;
  });
}

} // namespace sdc
