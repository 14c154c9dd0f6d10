#include "ptx/Gpus.h"

#include "ptx/Parser.h"

using namespace llvm;

namespace sdc::ptx {

static constexpr Gpu Gpus[] = {
    {70, 16},  {72, 16},  {75, 8},   {80, 16},  {86, 12},
    {87, 12},  {88, 12},  {89, 12},  {90, 16},  {100, 16},
    {101, 12}, {103, 16}, {110, 12}, {120, 12}, {121, 12},
};

const Gpu &gpuOf(StringRef Architecture) {
  for (const Gpu &Row : Gpus)
    if (Row.Generation == generationOf(Architecture))
      return Row;
  return gpuOf("sm_90");
}

const Gpu &roomiestGpuFor(StringRef Architecture, bool AsPtx) {
  const unsigned Own = generationOf(Architecture);
  const Gpu *Best = &gpuOf(Architecture);
  for (const Gpu &Row : Gpus)
    if (Row.Generation > Own && (AsPtx || Row.Generation / 10 == Own / 10) &&
        Row.WarpsPerScheduler > Best->WarpsPerScheduler)
      Best = &Row;
  return *Best;
}

} // namespace sdc::ptx
