#include "passes/Report.h"

#include "support/Json.h"

using namespace llvm;

namespace sdc {

static constexpr int Version = 1;

/// Calls Visit with each field's name in the JSON and the field.
template <typename Report, typename Visitor>
static void forEachField(Report &F, Visitor Visit) {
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
}

static const char *listName(bool IsKernel) {
  return IsKernel ? "kernels" : "functions";
}

std::string formatReport(ArrayRef<FunctionReport> Functions) {
  Json Document{{"version", Version},
                {listName(true), Json::array()},
                {listName(false), Json::array()}};
  for (const FunctionReport &F : Functions) {
    Json Entry;
    forEachField(
        F, [&](const char *Key, const auto &Field) { Entry[Key] = Field; });
    Document[listName(F.IsKernel)].push_back(Entry);
  }
  return formatJson(Document);
}

Expected<std::vector<FunctionReport>> parseReport(StringRef Text,
                                                  StringRef File) {
  using Reports = std::vector<FunctionReport>;
  return readJson(Text, File, [&](const Json &Document) -> Expected<Reports> {
    SDC_CHECK(requireVersion(Document, Version, File));
    Reports Functions;
    for (const bool IsKernel : {true, false})
      for (const Json &Entry : Document.at(listName(IsKernel))) {
        Functions.emplace_back().IsKernel = IsKernel;
        forEachField(Functions.back(), [&](const char *Key, auto &Field) {
          Entry.at(Key).get_to(Field);
        });
      }
    return Functions;
  });
}

} // namespace sdc
