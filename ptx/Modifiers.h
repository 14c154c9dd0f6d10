// The modifiers that some pass asks about or writes.
#ifndef SDCOPT_PTX_MODIFIERS_H
#define SDCOPT_PTX_MODIFIERS_H

#include "llvm/ADT/StringRef.h"

#include <optional>

namespace sdc::ptx {

// clang-format off
#define SDC_MODIFIERS(Row) \
  Row(A, ".a") Row(AcqRel, ".acq_rel") Row(Acquire, ".acquire") \
  Row(Aligned, ".aligned") Row(Approx, ".approx") Row(Arrive, ".arrive") \
  Row(Async, ".async") Row(B, ".b") Row(Bf16, ".bf16") \
  Row(Bfly, ".bfly") Row(Bulk, ".bulk") Row(Cas, ".cas") \
  Row(Cc, ".cc") Row(Cluster, ".cluster") Row(Col, ".col") \
  Row(Cv, ".cv") Row(Down, ".down") Row(Eq, ".eq") \
  Row(Exch, ".exch") Row(F16, ".f16") Row(F32, ".f32") \
  Row(F32x2, ".f32x2") Row(Ftz, ".ftz") Row(Full, ".full") \
  Row(Hi, ".hi") Row(L2CacheHint, ".L2::cache_hint") Row(Ld, ".ld") \
  Row(Lu, ".lu") Row(Mmio, ".mmio") Row(Nc, ".nc") \
  Row(Ne, ".ne") Row(Red, ".red") Row(Relaxed, ".relaxed") \
  Row(Release, ".release") Row(Rm, ".rm") Row(Rmi, ".rmi") \
  Row(Rn, ".rn") Row(Rni, ".rni") Row(Rp, ".rp") \
  Row(Rpi, ".rpi") Row(Rz, ".rz") Row(Rzi, ".rzi") \
  Row(S16, ".s16") Row(S32, ".s32") Row(S64, ".s64") \
  Row(Sat, ".sat") Row(SharedCluster, ".shared::cluster") Row(Sync, ".sync") \
  Row(Volatile, ".volatile") Row(Warp, ".warp") Row(Weak, ".weak") \
  Row(Wide, ".wide") Row(Global, ".global") Row(Prefetch, ".prefetch") \
  Row(Reduce, ".reduce") Row(Tensor, ".tensor")
// clang-format on

enum class Modifier : uint8_t {
#define SDC_MODIFIER(Id, Spelling) Id,
  SDC_MODIFIERS(SDC_MODIFIER)
#undef SDC_MODIFIER
};

llvm::StringRef spellingOf(Modifier Id);
std::optional<Modifier> modifierOf(llvm::StringRef Spelling);

/// Whether it only says how a weak access is to use the caches.
bool isCacheHint(llvm::StringRef Spelling);

/// What a comparison asks, however it treats a NaN or a sign.
enum class Relation : uint8_t {
  None,
  Equal,
  Unequal,
  Less,
  AtMost,
  Greater,
  AtLeast,
  BothNumbers,
  EitherNan
};

Relation relationOf(llvm::StringRef Spelling);

} // namespace sdc::ptx

#endif
