// Runs work that can fail, side by side.
#ifndef SDCOPT_SUPPORT_TASKS_H
#define SDCOPT_SUPPORT_TASKS_H

#include "support/Error.h"

#include "llvm/Support/ThreadPool.h"

namespace sdc {

using Task = std::function<llvm::Error()>;

/// On all cores, if Threads is 0. After a failure, no further task is started.
inline llvm::Error runAll(const std::vector<Task> &Tasks,
                          unsigned Threads = 0) {
  llvm::DefaultThreadPool Pool(llvm::hardware_concurrency(Threads));
  std::mutex Lock;
  std::string Problem;
  for (const Task &One : Tasks)
    Pool.async([&] {
      if (const std::scoped_lock Hold(Lock); !Problem.empty())
        return;
      if (llvm::Error Failure = One()) {
        const std::scoped_lock Hold(Lock);
        Problem = toString(std::move(Failure));
      }
    });
  Pool.wait();
  return Problem.empty() ? llvm::Error::success() : fail(Problem);
}

} // namespace sdc

#endif
