// A map that only grows, so that launches can read it without a lock.
#ifndef SDCOPT_RUNTIME_TABLE_H
#define SDCOPT_RUNTIME_TABLE_H

#include "runtime/System.h"

namespace sdcopt_runtime_v2 {

/// Unlike a context's address, its number is never reused after a reset.
typedef unsigned long long ContextId;

/// Maps an address and a context to a pointer. All zeros is the empty table.
struct Table {
  struct Entry {
    const void *Key;
    ContextId Context;
    const void *Value;
    Entry *Next;
  };
  enum { BucketBits = 9 };
  Entry *Buckets[1 << BucketBits];

  SDCOPT_FUNCTION Entry **bucket(const void *Key) {
    const unsigned long Mixed =
        reinterpret_cast<unsigned long>(Key) * 0x9e3779b97f4a7c15UL;
    return &Buckets[Mixed >> (64 - BucketBits)];
  }

  SDCOPT_FUNCTION const void *find(const void *Key, ContextId Context) {
    const Entry *At = __atomic_load_n(bucket(Key), __ATOMIC_ACQUIRE);
    for (; At; At = At->Next)
      if (At->Key == Key && At->Context == Context)
        return At->Value;
    return nullptr;
  }

  /// Without memory nothing is added, and the caller's work is done again.
  SDCOPT_FUNCTION void add(const void *Key, ContextId Context,
                           const void *Value) {
    Entry *Added = static_cast<Entry *>(__builtin_malloc(sizeof(Entry)));
    if (!Added)
      return;
    const Entry Contents = {Key, Context, Value, nullptr};
    *Added = Contents;
    while (!__atomic_compare_exchange_n(bucket(Key), &Added->Next, Added, false,
                                        __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
    }
  }
};

} // namespace sdcopt_runtime_v2

#endif
