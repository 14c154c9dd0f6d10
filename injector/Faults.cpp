#include "injector/Faults.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace sdc {

std::pair<size_t, uint64_t> Shares::find(uint64_t Position) const {
  const size_t Item = upper_bound(Ends, Position) - Ends.begin();
  return {Item, Position - (Item ? Ends[Item - 1] : 0)};
}

bool isSampled(uint64_t Seed, uint64_t Place, double Share) {
  uint64_t Key[] = {Seed, Place};
  return (xxh3_64bits({reinterpret_cast<uint8_t *>(Key), sizeof Key}) >> 11) <
         Share * 0x1p53;
}

Draw drawFault(uint64_t Seed, uint64_t Trial, FaultModel Model,
               const Shares &Launches) {
  uint64_t Key[] = {Seed, Trial, 0};
  const auto Below = [&](uint64_t Bound) -> uint64_t {
    __extension__ using Wide = unsigned __int128;
    ++Key[2];
    return Wide{xxh3_64bits({reinterpret_cast<uint8_t *>(Key), sizeof Key})} *
               Bound >>
           64;
  };
  const auto [Launch, Position] = Launches.find(Below(Launches.total()));
  Fault F;
  F.Pick = Below(PickRange);
  F.PredicateFlip = 1;
  switch (Model) {
  case FaultModel::Warp:
    F.Pick |= WholeWarpBit;
    [[fallthrough]];
  case FaultModel::OneBit:
    F.Flip = 1U << Below(32);
    break;
  case FaultModel::TwoBits:
    F.Flip = 3U << Below(31);
    break;
  case FaultModel::Random:
    F.Keep = 0;
    F.Flip = Below(uint64_t{1} << 32);
    F.PredicateFlip = F.Flip & 1;
    break;
  case FaultModel::Zero:
    F.Keep = 0;
    [[fallthrough]];
  case FaultModel::None:
  case FaultModel::Defect:
    F.PredicateFlip = 0;
    break;
  }
  return {Launch, Position, F};
}

} // namespace sdc
