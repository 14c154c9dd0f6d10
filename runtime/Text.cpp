#include "runtime/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

#include <set>
#include <sstream>

namespace sdc {

static const unsigned char Headers[] = {
#include "HostRuntime.inc"
};

// No warning flag of the user's reaches a system header. The other pragmas
// undo any that the user's code left in force.
static const char Prologue[] = R"(
#pragma GCC system_header
#pragma pack(push, 8)
#ifndef __clang__
#pragma GCC push_options
#pragma GCC reset_options
#endif
#if __cplusplus < 201103L
#define nullptr __null
#endif
)";

static const char Epilogue[] = R"(
#ifndef __clang__
#pragma GCC pop_options
#endif
#pragma pack(pop)
)";

/// Whether the parameters that Rest begins with are followed by a body.
static bool startsDefinition(llvm::StringRef Rest) {
  int Depth = 0;
  for (size_t At = 0; At < Rest.size() && Depth >= 0; ++At) {
    if (Rest.substr(At).starts_with("alias(") || (Rest[At] == '{' && !Depth))
      return true;
    if (Rest[At] == ';' || (!Depth && (Rest[At] == '}' || Rest[At] == ',')))
      break;
    Depth += (Rest[At] == '(') - (Rest[At] == ')');
  }
  return false;
}

/// A unit may define one of CUDA's calls itself, to watch launches. Our body
/// for that call then gets a name that nothing uses.
static std::string yieldToOwnDefinitions(llvm::StringRef Unit,
                                         llvm::StringRef Runtime) {
  const auto InName = [](char C) { return llvm::isAlnum(C) || C == '_'; };
  std::set<llvm::StringRef> Defined;
  for (size_t At = 0; (At = Unit.find("cuda", At)) != Unit.npos; ++At) {
    size_t Start = At;
    while (Start && InName(Unit[Start - 1]))
      --Start;
    const llvm::StringRef Name = Unit.substr(Start).take_while(InName),
                          Rest = Unit.substr(Start + Name.size()).ltrim();
    llvm::StringRef Stem = Name;
    Stem.consume_back("_ptsz");
    // CUDA's header has overloads in C++, and a class may have a namesake.
    const llvm::StringRef Before = Unit.take_front(Start),
                          Opening =
                              Before.substr(Before.find_last_of(";{}") + 1);
    if (Rest.starts_with("(") && !Opening.contains("template") &&
        !Opening.contains("static") && !Opening.ends_with(":") &&
        startsDefinition(Rest) &&
        (Runtime.contains(("(" + Stem + ",").str()) ||
         Runtime.contains((" " + Stem + ",").str()) ||
         Runtime.contains(("(" + Stem + ")").str())))
      Defined.insert(Name);
  }
  std::string Text;
  for (const llvm::StringRef Name : Defined)
    Text += ("#undef " + Name + "\n#define " + Name + " sdcopt_unused_" + Name +
             "\n")
                .str();
  return Text;
}

/// A C literal; null for empty text.
static std::string literalOf(llvm::StringRef Text) {
  std::string Literal = "\"";
  for (const unsigned char C : Text)
    if (llvm::isPrint(C) && !llvm::StringRef("\"\\?").contains(C))
      Literal += static_cast<char>(C);
    else
      Literal +=
          {'\\', static_cast<char>('0' + C / 64),
           static_cast<char>('0' + C / 8 % 8), static_cast<char>('0' + C % 8)};
  return Text.empty() ? "0" : Literal + '"';
}

static std::string tableOf(std::vector<KernelFacts> Kernels,
                           std::optional<double> RunBudget) {
  constexpr size_t LongestName = 1000;
  std::ranges::sort(Kernels, {}, &KernelFacts::Name);
  std::string Text =
      llvm::formatv("#define SDCOPT_RUN_BUDGET {0:E16}\n#define SDCOPT_KERNELS",
                    RunBudget.value_or(-1));
  for (const KernelFacts &K : Kernels) {
    std::string Shown = K.Demangled.substr(0, LongestName);
    if (!llvm::json::isUTF8(Shown))
      Shown = llvm::json::fixUTF8(Shown);
    Text += llvm::formatv(
        " \\\n{{{0}, {1}, {2}, {3}, {4:F4}, {5:F4}, {6}, {7}, {8}, {9}, {10}, "
        "{11}, {12}, {13}, {14}},",
        literalOf(K.Name), literalOf(Shown), literalOf(K.Uncapped),
        literalOf(K.Plain), K.Added, K.Removed, K.IsProtected, K.WaitsForBlocks,
        K.CallsFixedCode, K.NeedsRehearsal, literalOf(K.Rehearsal.Name),
        literalOf(K.Rehearsal.Variable), literalOf(K.Rehearsal.spellPointers()),
        K.Rehearsal.Parameters, K.Rehearsal.Flags);
  }
  return Text + "\n";
}

/// nvlink drops each kernel that no pattern in this section matches. The
/// pattern for a mangled name matches its versions too; a C name's does not.
static std::string keepVersions(llvm::StringRef Unit,
                                const std::vector<KernelFacts> &Kernels) {
  std::string Names;
  const llvm::StringRef Patterns =
      Unit.split("hostRefKernelArrayExternalLinkage").second.split("};").first;
  for (const KernelFacts &K : Kernels)
    for (const std::string &Name : {K.Uncapped, K.Plain})
      if (!Name.empty() && Patterns.contains("/* " + K.Name + " */"))
        Names += ".asciz " + literalOf(Name) + "\n";
  return Names.empty() ? ""
                       : "__asm__(" +
                             literalOf(".pushsection .nvHRKE, \"a\"\n" + Names +
                                       ".popsection") +
                             ");\n";
}

std::string hostRuntimeText(std::string_view Unit,
                            std::vector<KernelFacts> Kernels,
                            std::optional<double> RunBudget) {
  std::string Text = Prologue + keepVersions(Unit, Kernels);
  Text += tableOf(std::move(Kernels), RunBudget) +
          yieldToOwnDefinitions(Unit, reinterpret_cast<const char *>(Headers));
  // The macro that chose the default stream went with the preprocessing.
  if (Unit.find(" cudaLaunchKernel_ptsz(") != std::string_view::npos)
    Text += "#define SDCOPT_PER_THREAD_STREAM\n";
  // So did the one that gives CUDA's version.
  if (const size_t At = Unit.find(" cudaGraphAddNode("); At != Unit.npos) {
    Text += "#define SDCOPT_HAS_ADD_NODE\n";
    if (Unit.find("cudaGraphEdgeData", At) < Unit.find(';', At))
      Text += "#define SDCOPT_ADD_NODE_TAKES_EDGES\n";
  }
  std::istringstream Lines(reinterpret_cast<const char *>(Headers));
  // What the headers include is there already: each other, and CUDA's own.
  for (std::string Line; std::getline(Lines, Line);)
    if (!Line.starts_with("#include"))
      Text.append(Line).push_back('\n');
  return Text + Epilogue;
}

} // namespace sdc
