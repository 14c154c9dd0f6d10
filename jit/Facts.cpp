#include "jit/Facts.h"

#include <nlohmann/json.hpp>

// NOLINTBEGIN(readability-identifier-naming)
namespace sdc {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PointerParameter, Index, Offset, How)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RehearsalFacts, Name, Variable, Parameters,
                                   Flags, Pointers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelFacts, Name, Demangled, Uncapped,
                                   Plain, Added, Removed, IsProtected,
                                   WaitsForBlocks, CallsFixedCode,
                                   NeedsRehearsal, Rehearsal)
namespace jit {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModuleFacts, Variable, Kernels, Warnings,
                                   Declined, RunBudget)
} // namespace jit
} // namespace sdc
// NOLINTEND(readability-identifier-naming)

namespace sdc::jit {

/// JSON and a zero follow it.
static constexpr std::string_view Heading = "sdcopt facts 1:";

std::string formatFacts(const ModuleFacts &Facts) {
  return std::string(Heading) +
         nlohmann::json(Facts).dump(-1, ' ', false,
                                    nlohmann::json::error_handler_t::replace) +
         '\0';
}

std::vector<ModuleFacts> findFacts(std::string_view Cubin) {
  std::vector<ModuleFacts> All;
  for (size_t At = 0; (At = Cubin.find(Heading, At)) != Cubin.npos;) {
    At += Heading.size();
    const std::string_view Text = Cubin.substr(At, Cubin.find('\0', At) - At);
    try {
      All.push_back(nlohmann::json::parse(Text).get<ModuleFacts>());
    } catch (const nlohmann::json::exception &) {
      // The program's own data may hold the heading.
      continue;
    }
  }
  return All;
}

} // namespace sdc::jit
