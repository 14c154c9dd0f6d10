// Runs nvcc so that an interrupted build leaves no process and no file behind.
#ifndef SDCOPT_DRIVER_SUPERVISOR_H
#define SDCOPT_DRIVER_SUPERVISOR_H

#include "support/Process.h"

#include "llvm/Support/Chrono.h"

#include <functional>

namespace sdc::driver {

/// While one lives, a signal to stop is passed on to every descendant, and ends
/// this process only when the Supervisor is destroyed. So declare it before
/// whatever must be cleaned up.
class Supervisor {
public:
  using LineFilter = std::function<std::string(llvm::StringRef Line)>;

  Supervisor();
  Supervisor(const Supervisor &) = delete;
  Supervisor &operator=(const Supervisor &) = delete;
  ~Supervisor();

  /// Of these, a signal removes those that have been written since.
  void guardOutputs(const std::vector<std::string> &Paths);

  /// The exit status. With a Filter, standard error goes through it; without,
  /// the command keeps ours, and so its colours.
  llvm::Expected<int> run(Command What, const LineFilter &Filter);

  bool wasInterrupted() const;

private:
  std::vector<int> Handled;
  std::map<std::string, std::optional<llvm::sys::TimePoint<>>> Outputs;
};

/// Replaces this process by a program, which is looked up in PATH if it has no
/// slash. Returns only if that fails.
llvm::Error become(std::vector<std::string> Arguments);

} // namespace sdc::driver

#endif
