#include "jit/Telling.h"

#include "jit/Images.h"
#include "runtime/Messages.h"

#include <mutex>
#include <set>

namespace sdc::jit {

using namespace sdcopt_runtime_v2;

static bool isNews(const std::string &Text) {
  static std::mutex Turn;
  static auto &Told = *new std::set<std::string>;
  const std::scoped_lock Hold(Turn);
  return Told.insert(Text).second;
}

void warnOnce(const std::string &Text) {
  if (isNews(Text))
    SDCOPT_WARN("%.8000s\n", Text.c_str());
}

void warnOfPlain(const std::vector<std::string> &Kernels,
                 const std::string &Cause) {
  constexpr size_t MostNames = 4, LongestName = 200;
  std::string Names;
  size_t Count = 0;
  for (const std::string &Kernel : Kernels)
    if (isNews(Kernel) && ++Count <= MostNames)
      Names +=
          (Count > 1 ? ", " : "") + shownName(Kernel).substr(0, LongestName);
  if (Count > MostNames)
    Names += " and " + std::to_string(Count - MostNames) + " more";
  if (Count)
    warnOnce(Names + (Count > 1 ? " run" : " runs") + " unprotected: " + Cause);
}

} // namespace sdc::jit
