// A kernel whose faults were planted in its PTX before the program started.
#include "injector/Fingerprint.h"
#include "injector/agent/Target.h"
#include "support/Files.h"

using namespace llvm;

namespace sdc::agent {
namespace {

class PtxTarget : public Target {
public:
  explicit PtxTarget(const PtxModule &Module) : Module(Module) {}

  Error open(const Launch &Call) {
    Fingerprint = fingerprint(Module.Original);
    Ptx = Module.Original;
    HasAtomics = Module.HasAtomics;
    Constants = Module.Constants;
    SDC_CHECK(findVariables(Call, Module.Variables));
    SDC_TRY(Image, readFile(Module.CubinPath));
    return loadImage(Image);
  }

  void describe(uint32_t Number, const Fault &Planted,
                Trial &Row) const override {
    const PtxModule::Site &Site = Module.Sites[Number];
    StringRef Name = Site.Destinations[Planted.Pick % PickRange *
                                       Site.Destinations.size() / PickRange];
    if (Name.consume_back("?"))
      Row.Flip = Planted.PredicateFlip;
    Row.Destination = Name.str();
    setPtx(Row, Site.Line, Site.Text);
    if (Site.SourceLine)
      setSource(Row, Site.SourceFile, Site.SourceLine);
  }

private:
  Error prepare(const Launch &Call, const PatchRequest &Request,
                CUstream Stream) override {
    // The search reads at least one range.
    std::vector<Range> Allowed{{}};
    append_range(Allowed, Request.Allowed.Global);
    for (const Range &Texture : Request.Allowed.Textures)
      Allowed.push_back({Texture.Begin + TextureTag, 1});
    SDC_CHECK(Ranges.upload(Allowed, Stream));
    const size_t Bytes = Call.threads() * sizeof(ThreadCounts);
    SDC_CHECK(Threads.reserve(Bytes));
    SDC_CUDA(cuMemsetD8Async(Threads.address(), 0, Bytes, Stream));

    const PtxTable Head{
        Request.ControlAddress,     Threads.address(),
        Ranges.address(),           static_cast<uint32_t>(Allowed.size()),
        Request.ReservedShared,     Request.Allowed.SharedBytes,
        Request.Allowed.Cooperative};
    std::vector<uint64_t> Table(sizeof Head / 8);
    std::memcpy(Table.data(), &Head, sizeof Head);
    for (const std::string &Name : Module.Variables)
      Table.push_back(Variables.contains(Name) ? Variables[Name].Begin : 0);
    const std::optional<Range> Where = variableIn(Loaded.get(), PtxTableSymbol);
    if (!Where)
      return fail("its copy has lost the injector's table");
    SDC_CUDA(
        cuMemcpyHtoDAsync(Where->Begin, Table.data(), Where->Size, Stream));
    SDC_CUDA(cuStreamSynchronize(Stream));
    return Error::success();
  }

  const PtxModule &Module;
  Buffer Ranges, Threads;
};

} // namespace

Expected<Targets> findInPtx(const Launch &Call, const Job &Work) {
  Targets Found;
  std::string Obstacle = "the program's own file holds no PTX for it";
  for (const PtxModule &Module : Work.PtxModules) {
    const auto Kernel = Module.Kernels.find(Call.Kernel);
    if (Kernel == Module.Kernels.end())
      continue;
    if (!Kernel->second.empty()) {
      Obstacle = Kernel->second;
      continue;
    }
    auto New = std::make_unique<PtxTarget>(Module);
    SDC_CHECK(New->open(Call));
    Found.push_back(std::move(New));
  }
  if (Found.empty())
    return fail(Obstacle);
  return Found;
}

} // namespace sdc::agent
