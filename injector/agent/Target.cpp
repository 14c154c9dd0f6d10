#include "injector/agent/Target.h"

#include "injector/Surgery.h"
#include "runtime/Mailbox.h"

using namespace llvm;

namespace sdc::agent {

static std::optional<Range> variableIn(CUmodule Module, StringRef Name) {
  CUdeviceptr Address = 0;
  size_t Size = 0;
  if (cuModuleGetGlobal(&Address, &Size, Module, Name.str().c_str()) !=
      CUDA_SUCCESS)
    return std::nullopt;
  return Range{Address, Size};
}

static std::vector<ptx::LineRange> linesOf(const ptx::Cubin &Binary,
                                           const ptx::Cubin::Symbol &Kernel,
                                           StringRef Table) {
  std::vector<ptx::LineRange> Lines = ptx::readLineTable(Binary, Table);
  erase_if(Lines,
           [&](const auto &Line) { return Line.Section != Kernel.Section; });
  sort(Lines, [](const auto &A, const auto &B) { return A.Begin < B.Begin; });
  return Lines;
}

Expected<std::unique_ptr<Target>>
Target::find(StringRef Image, const Launch &Call, const Job &Work) {
  if (!Image.contains(Call.Kernel))
    return nullptr;
  auto T = std::make_unique<Target>();
  SDC_TRY(Binary, ptx::Cubin::read(Image));
  T->Binary = std::move(Binary);
  T->Kernel = T->Binary.function(Call.Kernel);
  if (!T->Kernel || !T->Kernel->IsKernel)
    return nullptr;
  SDC_CHECK(checkArchitecture(T->Binary));
  SDC_TRY(Code, sass::disassemble(T->Binary, *T->Kernel, Work.Nvdisasm,
                                  Work.Scratch));
  T->Instructions = std::move(Code);
  T->Fingerprint = sass::fingerprint(Image);
  T->Ptx = ptx::embeddedPtx(T->Binary);
  StringRef(T->Ptx).split(T->PtxText, '\n');
  T->PtxLines = linesOf(T->Binary, *T->Kernel, ptx::PtxLines);
  T->SourceLines = linesOf(T->Binary, *T->Kernel, ptx::SourceLines);

  SDC_CUDA(cuFuncGetModule(&T->Original, Call.Function));
  for (const ptx::Cubin::Symbol &S : T->Binary.Symbols) {
    // In a replay the error handler stops at its first instruction.
    const bool OnlyForHandler =
        S.Name.starts_with("__sdcopt_") && S.Name != SDCOPT_WORDS_SYMBOL && S.Name != SDCOPT_MAILBOX_SYMBOL;
    if (S.IsVariable && !OnlyForHandler &&
        T->Binary.Sections[S.Section].Name.starts_with(".nv.global"))
      if (const auto Where = variableIn(T->Original, S.Name))
        T->Variables[S.Name.str()] = *Where;
  }
  return T;
}

bool Target::hasAtomics() const {
  return any_of(Instructions, [](const sass::Instruction &I) {
    return is_contained({"ATOM", "ATOMG", "ATOMS", "RED", "REDG"}, I.Name);
  });
}

Error Target::copyConstants(CUstream Stream) const {
  for (const ptx::Cubin::Symbol &S : Binary.Symbols) {
    if (!S.IsVariable || Binary.Sections[S.Section].Name != ".nv.constant3")
      continue;
    const auto From = variableIn(Original, S.Name),
               To = variableIn(Loaded.get(), S.Name);
    if (From && To)
      SDC_CUDA(cuMemcpyAsync(To->Begin, From->Begin, To->Size, Stream));
  }
  return Error::success();
}

Expected<CUfunction> Target::load(const Launch &Call, PatchRequest Request,
                                  CUstream Stream) {
  int Shared = 0, Frame = 0;
  size_t Stack = 0;
  SDC_CUDA(cuFuncGetAttribute(&Shared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                              Call.Function));
  SDC_CUDA(cuFuncGetAttribute(&Frame, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
                              Call.Function));
  SDC_CUDA(cuCtxGetLimit(&Stack, CU_LIMIT_STACK_SIZE));
  const unsigned Own = Shared + Call.DynamicShared;
  Request.Allowed.SharedBytes = Own ? ReservedSharedBytes + Own : 0;
  // Only a kernel that makes calls can go below its own frame.
  const bool Calls =
      any_of(Instructions, [](const auto &I) { return I.Name == "CALL"; });
  Request.Allowed.StackBytes = std::max<size_t>(Frame, Calls ? Stack : 0);
  Request.Allowed.Cooperative = Call.Cooperative;
  Request.ThreadsPerBlock = Call.threadsPerBlock();

  if (!Loaded || Request != LoadedFor) {
    SDC_TRY(Code, addTrampolines(Binary, *Kernel, Instructions, Request));
    CUmodule New = nullptr;
    SDC_CUDA(cuModuleLoadData(
        &New, rebuildCubin(Binary, *Kernel, Code, Variables).data()));
    Loaded.reset(New);
    LoadedFor = Request;
    SDC_CUDA(cuModuleGetFunction(&Patched, New, Call.Kernel.c_str()));
    SDC_CUDA(cuFuncSetAttribute(Patched,
                                CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                Call.DynamicShared));
  }
  int Largest = 0;
  SDC_CUDA(cuFuncGetAttribute(&Largest, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                              Patched));
  if (Call.threadsPerBlock() > static_cast<unsigned>(Largest))
    return fail("its blocks leave too few registers for the injector");
  SDC_CHECK(copyConstants(Stream));
  return Patched;
}

static const ptx::LineRange *lineAt(ArrayRef<ptx::LineRange> Lines,
                                    uint32_t Offset) {
  const auto *Found =
      partition_point(Lines, [&](const auto &L) { return L.End <= Offset; });
  return Found != Lines.end() && Found->Begin <= Offset && Found->Line
             ? Found
             : nullptr;
}

void Target::describe(uint32_t Offset, const Fault &Planted, Trial &Row) const {
  const sass::Instruction &I = Instructions[Offset / sass::Bytes];
  Row.Offset = Offset;
  Row.Sass = I.Text;
  for (const sass::Destination &D : cantFail(sass::effectsOf(I)).Destinations)
    if (Planted.Pick % PickRange - D.FirstPick < D.Picks) {
      Row.Destination = D.name();
      if (D.isPredicate())
        Row.Flip = Planted.PredicateFlip;
    }
  // No cell may begin as a spreadsheet's formula does, with '@' or '='.
  if (const auto *Line = lineAt(PtxLines, Offset);
      Line && Line->Line <= PtxText.size()) {
    Row.PtxLine = Line->Line;
    StringRef Text = PtxText[Line->Line - 1].trim();
    if (Text.starts_with("@"))
      Text = Text.split(' ').second;
    Row.Ptx = Text.ltrim("=+-@ \t").str();
    replace(Row.Ptx, '\t', ' ');
  }
  if (const auto *Line = lineAt(SourceLines, Offset)) {
    Row.SourceFile =
        (StringRef(Line->File).starts_with("/") ? "" : "./") + Line->File;
    Row.SourceLine = Line->Line;
  }
}

} // namespace sdc::agent
