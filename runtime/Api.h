// The functions of include/sdcopt.h. The user's code may or may not have
// included that header, so they use no type of it.
#ifndef SDCOPT_RUNTIME_API_H
#define SDCOPT_RUNTIME_API_H

#include "runtime/Ledger.h"
#include "runtime/Watcher.h"

namespace sdcopt_runtime_v2 {

SDCOPT_FUNCTION void setContinue(bool Continue) {
  // What has failed already is judged by the old rule.
  awaitReports();
  Shared &State = shared();
  sys::lock(&State.Turn);
  if (!State.Ending) {
    State.Chosen = true;
    State.Continue = Continue;
    for (Watched *At = mailboxes(); At; At = At->Next)
      SDCOPT_STORE(At->Box.Continue, Continue);
  }
  sys::unlock(&State.Turn);
}

SDCOPT_FUNCTION void setCallback(Callback Function, void *User) {
  Shared &State = shared();
  sys::lock(&State.Turn);
  State.Function = Function;
  State.User = User;
  sys::unlock(&State.Turn);
  // The caller may now free what the old one uses.
  int Left = patience();
  while (SDCOPT_LOAD(State.InCallback) && keepWaiting(Left)) {
  }
}

SDCOPT_FUNCTION bool setBudget(const char *Text) {
  Ledger &Book = ledger();
  sys::lock(&Book.Turn);
  Book.IsBudgetChosen = true;
  const bool IsClear = takeBudget(Book, "the budget ", Text ? Text : "");
  sys::unlock(&Book.Turn);
  return IsClear;
}

} // namespace sdcopt_runtime_v2

// NOLINTBEGIN(readability-identifier-naming)
#define SDCOPT_EXPORTED extern "C" inline __attribute__((visibility("default")))

SDCOPT_EXPORTED long long sdcopt_detected() {
  return sdcopt_runtime_v2::awaitReports();
}

SDCOPT_EXPORTED long long sdcopt_detected_on(int Device) {
  const long long Count = sdcopt_runtime_v2::failuresOn(Device);
  sdcopt_runtime_v2::awaitReports();
  return Count;
}

SDCOPT_EXPORTED void sdcopt_set_continue(int Continue) {
  sdcopt_runtime_v2::setContinue(Continue != 0);
}

SDCOPT_EXPORTED void sdcopt_set_callback(sdcopt_runtime_v2::Callback Function,
                                         void *User) {
  sdcopt_runtime_v2::setCallback(Function, User);
}

SDCOPT_EXPORTED int sdcopt_set_budget(const char *Budget) {
  return sdcopt_runtime_v2::setBudget(Budget) ? 0 : -1;
}
// NOLINTEND(readability-identifier-naming)

namespace sdcopt_runtime_v2 {

/// An inline function is emitted only where it is used. This is that use.
SDCOPT_FUNCTION void exportApi() {
  __asm__(""
          :
          : "r"(&sdcopt_detected), "r"(&sdcopt_detected_on),
            "r"(&sdcopt_set_continue), "r"(&sdcopt_set_callback),
            "r"(&sdcopt_set_budget));
}

} // namespace sdcopt_runtime_v2

#endif
