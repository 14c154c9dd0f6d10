// Cubins that a program loads through the driver. As with the real one, a new
// module takes the handles of the last that was unloaded.
//
//   MOCK_IMAGES=FOLDER  keep there each image that is loaded
//   MOCK_FAIL=cubin     refuse every cubin
#include "Mock.h"

#include <algorithm>
#include <cstring>
#include <dlfcn.h>
#include <elf.h>
#include <fstream>
#include <mutex>
#include <sstream>
#include <utility>

using namespace mock;

extern "C" __attribute__((weak)) void *mockLookUp(const char *Name);

namespace {

struct Contents {
  std::string Image;
  std::map<std::string, Kernel *> Functions;
};

struct Loader {
  std::recursive_mutex Turn;
  std::map<const Module *, Contents> Loaded;
  Module *SpareModule = nullptr;
  std::map<std::string, Kernel *> SpareFunctions;
  int Count = 0;
};

Loader &loader() {
  static auto *Only = new Loader;
  return *Only;
}

/// A CUkernel is its function's address plus 1.
Kernel *behind(void *Handle) {
  return reinterpret_cast<Kernel *>(reinterpret_cast<uintptr_t>(Handle) & ~1UL);
}

} // namespace

#define MOCK_LOCK_LOADER                                                       \
  Loader &All = loader();                                                      \
  const std::lock_guard<std::recursive_mutex> Lock(All.Turn)

bool mock::hasEntries() { return mockLookUp; }

void *mock::entryOf(const char *Name, void *Own) {
  return hasEntries() ? mockLookUp(Name) : Own;
}

bool mock::isLoaded(const Module *Owner) {
  MOCK_LOCK_LOADER;
  return All.Loaded.count(Owner);
}

bool mock::defines(const Module *Owner, const std::string &Symbol) {
  MOCK_LOCK_LOADER;
  const std::string &Image = All.Loaded.at(Owner).Image;
  return Image.find('\0' + Symbol + '\0') != Image.npos ||
         Image.find(".entry " + Symbol + '(') != Image.npos;
}

Kernel *mock::functionIn(Module *Owner, const std::string &Name) {
  MOCK_LOCK_LOADER;
  if (!defines(Owner, Name))
    return nullptr;
  Kernel *&Found = All.Loaded.at(Owner).Functions[Name];
  if (Found)
    return Found;
  const std::string Named = withoutTags(Name);
  // Only the kernel that the program names gets its old handle.
  Kernel *Spare =
      Named == Name ? std::exchange(All.SpareFunctions[Name], {}) : nullptr;
  Found = Spare ? Spare : new Kernel;
  *Found = {Owner, Name, Named == Name ? nullptr : functionIn(Owner, Named)};
  return Found;
}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

CUresult cuInit(unsigned) { return CUDA_SUCCESS; }
// NVRTC asks for it, to use the driver's cache.
CUresult cuGetExportTable(const void **, const CUuuid *) {
  return CUDA_ERROR_NOT_SUPPORTED;
}
CUresult cuDriverGetVersion(int *Release) {
  *Release = CUDA_VERSION;
  return CUDA_SUCCESS;
}
CUresult cuDeviceGetCount(int *Count) {
  *Count = 2;
  return CUDA_SUCCESS;
}
CUresult cuGetProcAddress(const char *Name, void **Found, int, cuuint64_t,
                          CUdriverProcAddressQueryResult *) {
  *Found = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), Name);
  return *Found ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}
CUresult cuCtxSynchronize() {
  cudaDeviceSynchronize();
  return enter("cuCtxSynchronize");
}

CUresult cuModuleLoadData(CUmodule *Made, const void *Image) {
  MOCK_LOCK_LOADER;
  const char *Bytes = static_cast<const char *>(Image);
  size_t Size = std::strlen(Bytes);
  const bool IsCubin = !std::strncmp(Bytes, ELFMAG, SELFMAG);
  if (IsCubin ? isSet("MOCK_FAIL", "cubin") : !std::strstr(Bytes, ".version"))
    return CUDA_ERROR_INVALID_IMAGE;
  if (const auto *Head = static_cast<const Elf64_Ehdr *>(Image); IsCubin)
    Size = std::max(Head->e_shoff + Head->e_shnum * Head->e_shentsize,
                    Head->e_phoff + Head->e_phnum * Head->e_phentsize);
  Module *Owner = newModule(std::exchange(All.SpareModule, nullptr));
  All.Loaded[Owner] = {{Bytes, Size}};
  if (const char *Folder = std::getenv("MOCK_IMAGES"))
    std::ofstream(Folder + ("/" + std::to_string(++All.Count)))
        << All.Loaded[Owner].Image;
  *Made = reinterpret_cast<CUmodule>(Owner);
  return CUDA_SUCCESS;
}
CUresult cuModuleLoadDataEx(CUmodule *Made, const void *Image, unsigned,
                            CUjit_option *, void **) {
  return cuModuleLoadData(Made, Image);
}
CUresult cuModuleLoad(CUmodule *Made, const char *Path) {
  std::ostringstream Image;
  Image << std::ifstream(Path).rdbuf();
  return cuModuleLoadData(Made, Image.str().c_str());
}
CUresult cuModuleUnload(CUmodule Handle) {
  MOCK_LOCK_LOADER;
  All.SpareModule = reinterpret_cast<Module *>(Handle);
  All.SpareFunctions = All.Loaded.at(All.SpareModule).Functions;
  for (const auto &[Name, Function] : All.SpareFunctions)
    Function->Owner = nullptr;
  All.Loaded.erase(All.SpareModule);
  return CUDA_SUCCESS;
}

CUresult cuLibraryLoadData(CUlibrary *Made, const void *Image, CUjit_option *,
                           void **, unsigned, CUlibraryOption *, void **,
                           unsigned) {
  return cuModuleLoadData(reinterpret_cast<CUmodule *>(Made), Image);
}
CUresult cuLibraryUnload(CUlibrary Handle) {
  return cuModuleUnload(reinterpret_cast<CUmodule>(Handle));
}
CUresult cuLibraryGetKernel(CUkernel *Found, CUlibrary Owner,
                            const char *Name) {
  Kernel *Function = functionIn(reinterpret_cast<Module *>(Owner), Name);
  *Found =
      reinterpret_cast<CUkernel>(reinterpret_cast<uintptr_t>(Function) + 1);
  return Function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}
CUresult cuKernelGetFunction(CUfunction *Found, CUkernel Handle) {
  *Found = reinterpret_cast<CUfunction>(behind(Handle));
  return static_cast<void *>(*Found) == Handle ? CUDA_ERROR_INVALID_HANDLE
                                               : CUDA_SUCCESS;
}
CUresult cuFuncGetName(const char **Name, CUfunction Function) {
  *Name = reinterpret_cast<Kernel *>(Function)->Name.c_str();
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction Handle, unsigned Blocks, unsigned, unsigned,
                        unsigned Threads, unsigned, unsigned, unsigned,
                        CUstream Stream, void **Values, void **Packed) {
  require(behind(Handle)->Owner,
          "a kernel is launched only while it is loaded");
  if (!Blocks)
    return CUDA_ERROR_INVALID_VALUE;
  const Launch Call = launchOf(behind(Handle), 1LL * Blocks * Threads,
                               Packed ? Packed + 1 : Values);
  if (isCapturing())
    capture(Call);
  else
    run(Call, Stream);
  return CUDA_SUCCESS;
}

} // extern "C"
// NOLINTEND(readability-identifier-naming)
