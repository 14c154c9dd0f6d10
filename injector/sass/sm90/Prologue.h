// What each thread of a patched kernel does first, and last.
#ifndef SDCOPT_INJECTOR_SASS_SM90_PROLOGUE_H
#define SDCOPT_INJECTOR_SASS_SM90_PROLOGUE_H

#include "injector/PatchRequest.h"
#include "injector/sass/sm90/AppendedCode.h"

namespace sdc::sass::sm90 {

/// Sets up our registers, for the Control block's fault or for the defect.
void addPrologue(AppendedCode &Added, const PatchRequest &Request,
                 bool ClearsShared);
/// Leaves the thread's counts if they are wanted, and exits.
void addEpilogue(AppendedCode &Added, const PatchRequest &Request);

} // namespace sdc::sass::sm90

#endif
