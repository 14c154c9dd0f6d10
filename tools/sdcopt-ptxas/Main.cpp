// sdcopt-ptxas: ptxas, with every kernel hardened against silent data
// corruption.
#include "driver/RunStandIn.h"
#include "driver/StandIn.h"

#include "llvm/Support/raw_ostream.h"

#include <sys/stat.h>
#include <unistd.h>

using namespace llvm;
using namespace sdc::driver;

// Triton sends standard error to a file, which it deletes unread on success.
static bool errorsMayGoUnread() {
  struct stat Output = {}, Errors = {};
  return !fstat(STDOUT_FILENO, &Output) && !fstat(STDERR_FILENO, &Errors) &&
         S_ISREG(Errors.st_mode) && Output.st_ino != Errors.st_ino;
}

static void print(Severity Level, StringRef Message) {
  const std::string Line = formatDiagnostic("sdcopt-ptxas", Level, Message);
  errs() << Line;
  if (Level == Severity::Warning && errorsMayGoUnread())
    outs() << Line;
}

int main(int Count, char **Words) {
  const std::vector<std::string> Arguments(Words + 1, Words + Count);
  Expected<int> Status = isRunStandIn(*Words)
                             ? standInForRun(*Words, Arguments)
                             : standInForPtxas(Arguments, print);
  if (Status)
    return *Status;
  print(Severity::Error, toString(Status.takeError()));
  return 1;
}
