// libsdcopt.so: the C API alone, for a program that has no hardened object of
// its own. It shares the state of any hardened library that is loaded.
#include "runtime/include/sdcopt.h"

// The compiler holds these definitions against the declarations above.
#include "runtime/Api.h"

__attribute__((used)) static void keepApi() { sdcopt_runtime_v2::exportApi(); }
