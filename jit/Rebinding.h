// Puts our hooks in place of functions of CUDA's libraries, however the program
// reaches them: by its link, by dlsym, or by cuGetProcAddress. It changes the
// callers' tables, and never the libraries. Exporting the same names would miss
// dlsym, and would do nothing in a process that has already started.
#ifndef SDCOPT_JIT_REBINDING_H
#define SDCOPT_JIT_REBINDING_H

namespace sdc::jit {

enum class Provider { Driver, Nvrtc, JitLink };

struct Hook {
  Hook(Provider From, const char *Name, void *Ours, void **Real);

  Provider From;
  const char *Name;
  void *Ours, **Real;
  Hook *Next;
};

/// Deals with the libraries that have been loaded since the last call.
void rebindNewImages();

/// Also replaces the addresses that libraries have looked up already, and keep
/// in static variables.
void rebindKeptAddresses();

/// The hook for the function at Address, or else Address.
void *hookFor(void *Address);

/// Null until that library is loaded, or if it lacks the function.
void *realFunction(Provider From, const char *Name);
const char *fileOf(Provider From);

/// Whether Code lies in one of NVIDIA's libraries, such as cuDNN, whose tuned
/// kernels are left alone even if it compiles them at run time.
bool isVendorCode(const void *Code);

} // namespace sdc::jit

/// Begins a hook's definition, in whose body Real is the library's function.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define SDC_HOOK(From, Name, Parameters)                                       \
  namespace {                                                                  \
  struct HookOf##Name {                                                        \
    static inline int(*Real) Parameters;                                       \
    static int call Parameters;                                                \
  };                                                                           \
  const Hook RowOf##Name __attribute__((init_priority(200))){                  \
      Provider::From, #Name, reinterpret_cast<void *>(HookOf##Name::call),     \
      reinterpret_cast<void **>(&HookOf##Name::Real)};                         \
  }                                                                            \
  int HookOf##Name::call Parameters
// NOLINTEND(bugprone-macro-parentheses)

#define SDC_CALLER __builtin_return_address(0)

#endif
