// Patches a kernel as a campaign would, so that nvdisasm can check the result
// where there is no GPU:
//
//   [DEFECT=1] [THREADS=N] patch-cubin IN.cubin KERNEL OUT.cubin
//   [PROFILE=1] patch-cubin --ptx PROGRAM ARCHITECTURE FOLDER
#include "injector/ptx/Modules.h"
#include "injector/sass/CubinEditor.h"
#include "support/Files.h"
#include "support/Toolkit.h"

#include "llvm/Support/raw_ostream.h"

using namespace llvm;
using namespace sdc;

static Error patch(const char *In, const char *Name, const char *Out) {
  SDC_TRY(Image, readFile(In));
  SDC_TRY(Binary, ptx::Cubin::read(Image));
  const ptx::Cubin::Symbol *Kernel = Binary.function(Name);
  if (!Kernel)
    return fail(Twine(In) + ": no kernel " + Name);
  SDC_TRY(Scratch, ScratchFolder::create());
  SDC_TRY(Nvdisasm, findCudaTool("nvdisasm"));
  SDC_TRY(Code, sass::disassemble(Binary, *Kernel, Nvdisasm, Scratch.path()));
  outs() << (sass::hasAtomics(Code) ? "atomics\n" : "no atomics\n");
  PatchRequest Request{0x7f0011110000,
                       {{{0x7f0022220000, 0x3000}}, {{5, 1}}, 2048, 1024, true},
                       128};
  if (const char *Threads = getenv("THREADS"))
    StringRef(Threads).getAsInteger(10, Request.ThreadsPerBlock);
  if (getenv("DEFECT"))
    Request.Defective = {5, 1 << 3, Unit::Single, 1000, 0x100};
  SDC_TRY(Encoding, sass::instructionSetOf(Binary));
  SDC_TRY(Patched, Encoding->addTrampolines(Binary, *Kernel, Code, Request));
  return writeFile(Out, sass::rebuildCubin(Binary, *Kernel, Patched,
                                           {{"total", {0x7f0033330000, 4}}}));
}

static Error plant(const char *Program, const char *Architecture,
                   const char *Folder) {
  SDC_CHECK(makeFolder(Folder));
  const CampaignPlan Plan{
      .Asked = {.Command = {Program}, .Model = FaultModel::Warp},
      .IsProfile = getenv("PROFILE") != nullptr};
  SDC_TRY(Dumped, dumpPtx(Plan));
  SDC_TRY(Modules, preparePtxModules(Dumped, Architecture, Plan, Folder));
  for (const PtxModule &Module : Modules)
    for (const auto &[Kernel, Obstacle] : Module.Kernels)
      outs() << Kernel << ": " << (Obstacle.empty() ? "takes faults" : Obstacle)
             << '\n';
  return Error::success();
}

int main(int Count, char **Arguments) {
  Error Failure = Count == 4   ? patch(Arguments[1], Arguments[2], Arguments[3])
                  : Count == 5 ? plant(Arguments[2], Arguments[3], Arguments[4])
                               : fail("usage: see PatchCubin.cpp");
  if (!Failure)
    return 0;
  errs() << toString(std::move(Failure)) << '\n';
  return 1;
}
