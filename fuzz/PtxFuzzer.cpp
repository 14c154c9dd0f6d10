// Reads, lifts and emits PTX. With SDCOPT_FUZZ_PTXAS set to a ptxas, it also
// hardens it, which is far slower.
#include "driver/Audit.h"
#include "fuzz/Fuzzer.h"
#include "passes/Harden.h"
#include "passes/proneness/FeatureTable.h"
#include "ptx/Emitter.h"
#include "ptx/Lifter.h"

#include <cstdlib>

using namespace llvm;

Error sdc::fuzz(StringRef Input) {
  SDC_TRY(Source, ptx::parse(Input, "input"));
  consumeError(driver::auditImage(Input, "input").takeError());
  LLVMContext Context;
  SDC_TRY(Lifted, ptx::lift(Source, Context));
  // What could be lifted can be described and emitted.
  cantFail(extractFeatures(Input, "input"));
  cantFail(ptx::emit(Source, *Lifted));

  const char *Ptxas = std::getenv("SDCOPT_FUZZ_PTXAS");
  if (!Ptxas)
    return Error::success();
  HardenOptions Options;
  Options.Protect = Input.size() % 2 ? Policy::Full : Policy::Sdc;
  const BuildContext Build{"input", "input", Ptxas};
  SDC_TRY(Result, harden(Input, Options, Build));
  cantFail(ptx::parse(Result.Ptx, "output"));
  return Error::success();
}
