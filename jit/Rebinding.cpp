#include "jit/Rebinding.h"

#include "jit/Protocol.h"

#include <algorithm>
#include <atomic>
#include <dlfcn.h>
#include <link.h>
#include <map>
#include <set>
#include <span>
#include <string>
#include <sys/mman.h>
#include <unistd.h>
#include <utility>
#include <vector>

namespace sdc::jit {

namespace {
struct Library {
  const char *Stem;
  std::atomic<void *> Handle = nullptr;
  std::atomic<const char *> File = nullptr;
  /// Another release of it is loaded too, and is left alone.
  std::atomic<bool> HasRival = false;
};

/// Never changed once it is published.
struct Bindings {
  std::map<void *, void *> ByAddress;
  std::map<std::string, const Hook *, std::less<>> ByName;
};

/// How many images the loader has added and removed.
using Changes = std::pair<unsigned long long, unsigned long long>;

struct Sweep {
  Changes Seen;
  std::vector<std::string> Files;
  bool IsStale = false;
};
} // namespace

static Hook *AllHooks;
static Library Libraries[] = {
    {"libcuda.so"}, {"libnvrtc."}, {"libnvJitLink.so"}};
static std::atomic<const Bindings *> Bound;
static std::atomic<unsigned long long> SweptAt;

Hook::Hook(Provider From, const char *Name, void *Ours, void **Real)
    : From(From), Name(Name), Ours(Ours), Real(Real), Next(AllHooks) {
  AllHooks = this;
}

static Library &libraryOf(Provider From) {
  return Libraries[static_cast<size_t>(From)];
}

static bool isNamed(std::string_view Path,
                    std::initializer_list<std::string_view> Stems) {
  const std::string_view Name = Path.substr(Path.rfind('/') + 1);
  return std::ranges::any_of(
      Stems, [&](std::string_view Stem) { return Name.starts_with(Stem); });
}

bool isVendorCode(const void *Code) {
  Dl_info Image = {};
  return dladdr(Code, &Image) && Image.dli_fname &&
         isNamed(Image.dli_fname,
                 {"libcublas", "libcudnn", "libcufft", "libcusolver",
                  "libcusparse", "libcutensor", "libnccl", "libnvshmem"});
}

/// The providers, and tools that must see the real functions.
static bool isExempt(const dl_phdr_info &Image) {
  return isNamed(Image.dlpi_name,
                 {"libcuda.so", "libnvrtc.", "libnvJitLink.so", "libnvidia-",
                  "libcupti", "libsdc_agent", "libsdc_timer", LibraryName});
}

/// nvJitLink exports each function once for every release.
static std::vector<std::string> aliasesOf(const Hook &Row) {
  std::vector<std::string> Names = {Row.Name};
  for (int Major = 13; Row.From == Provider::JitLink && Major >= 12; --Major)
    for (int Minor = 9; Minor >= 0; --Minor)
      Names.push_back("__" + Names.front() + "_" + std::to_string(Major) + "_" +
                      std::to_string(Minor));
  return Names;
}

void *realFunction(Provider From, const char *Name) {
  void *Handle = libraryOf(From).Handle;
  return Handle ? dlsym(Handle, Name) : nullptr;
}

const char *fileOf(Provider From) { return libraryOf(From).File; }

void *hookFor(void *Address) {
  const Bindings *Now = Bound;
  if (!Now)
    return Address;
  const auto Found = Now->ByAddress.find(Address);
  return Found == Now->ByAddress.end() ? Address : Found->second;
}

static bool mayBeHooked(std::string_view Name) {
  return Name.starts_with("cu") || Name.starts_with("nv") ||
         Name.starts_with("__nvJitLink");
}

/// Null unless the program is to get one of our hooks.
__attribute__((noinline)) static void *lookUpHook(void *Handle,
                                                  const char *Name) {
  rebindNewImages();
  if (Handle == RTLD_NEXT || !mayBeHooked(Name))
    return nullptr;
  void *Real = dlsym(Handle, Name), *Ours = hookFor(Real);
  return Ours == Real ? nullptr : Ours;
}

// dlsym looks at its return address, so the last call must be a jump. The
// build optimises this file for that, and tests/jit/rebinding.test guards it.
static void *lookUp(void *Handle, const char *Name) {
  if (void *Ours = lookUpHook(Handle, Name))
    return Ours;
  return dlsym(Handle, Name);
}

static void bindProviders() {
  const Bindings *Before = Bound;
  auto *Made = new Bindings;
  do {
    for (const Hook *Row = AllHooks; Row; Row = Row->Next)
      for (const std::string &Name : aliasesOf(*Row))
        if (void *Real = realFunction(Row->From, Name.c_str())) {
          void *None = nullptr;
          std::atomic_ref(*Row->Real).compare_exchange_strong(None, Real);
          Made->ByAddress[Real] = Row->Ours;
          Made->ByName[Name] = Row;
        }
  } while (!Bound.compare_exchange_strong(Before, Made));
}

static void adoptProviders(const std::vector<std::string> &Files) {
  static std::atomic<unsigned> BoundSet;
  unsigned Loaded = 0;
  for (Library &Known : Libraries) {
    for (const std::string &File : Files) {
      if (!isNamed(File, {Known.Stem}))
        continue;
      const char *First = Known.File;
      if (!First) {
        const char *Own = (new std::string(File))->c_str();
        if (Known.File.compare_exchange_strong(First, Own))
          First = Own;
      }
      if (File != First)
        Known.HasRival = true;
      // This also keeps it loaded for good.
      else if (!Known.Handle)
        Known.Handle = dlopen(First, RTLD_LAZY | RTLD_NOLOAD);
    }
    Loaded = 2 * Loaded + (Known.Handle != nullptr);
  }
  if (Loaded & ~BoundSet) {
    bindProviders();
    BoundSet |= Loaded;
  }
}

static std::span<const ElfW(Phdr)> segmentsOf(const dl_phdr_info &Image) {
  return {Image.dlpi_phdr, Image.dlpi_phnum};
}

static bool holds(const dl_phdr_info &Image, const void *Address,
                  unsigned Flags) {
  return std::ranges::any_of(segmentsOf(Image), [&](const ElfW(Phdr) & Part) {
    return Part.p_type == PT_LOAD && (Part.p_flags & Flags) == Flags &&
           reinterpret_cast<uintptr_t>(Address) - Image.dlpi_addr -
                   Part.p_vaddr <
               Part.p_memsz;
  });
}

static void overwrite(const dl_phdr_info &Image, void **Slot, void *Value) {
  const uintptr_t Bytes = getpagesize(),
                  Page = reinterpret_cast<uintptr_t>(Slot) & -Bytes;
  const bool IsSealed =
      std::ranges::any_of(segmentsOf(Image), [&](const ElfW(Phdr) & Part) {
        const uintptr_t Start = Image.dlpi_addr + Part.p_vaddr;
        return Part.p_type == PT_GNU_RELRO && Page >= (Start & -Bytes) &&
               Page < ((Start + Part.p_memsz) & -Bytes);
      });
  void *Start = reinterpret_cast<void *>(Page);
  if (IsSealed && mprotect(Start, Bytes, PROT_READ | PROT_WRITE))
    return;
  std::atomic_ref(*Slot).store(Value);
  if (IsSealed)
    mprotect(Start, Bytes, PROT_READ);
}

/// What a slot for the function Name should hold, in place of Now.
static void *bindingOf(const dl_phdr_info &Image, std::string_view Name,
                       void *Now) {
  if (Name == "dlsym")
    return reinterpret_cast<void *>(lookUp);
  const Bindings *Known = Bound;
  if (!Known || !mayBeHooked(Name))
    return Now;
  // A slot that is bound lazily points into its own image at first.
  if (const auto Found = Known->ByName.find(Name);
      Found != Known->ByName.end() && holds(Image, Now, PF_X) &&
      !libraryOf(Found->second->From).HasRival)
    return Found->second->Ours;
  return hookFor(Now);
}

static void rebindImports(const dl_phdr_info &Image) {
  std::map<long, uintptr_t> Tags;
  for (const ElfW(Phdr) &Part : segmentsOf(Image))
    for (const auto *Tag = reinterpret_cast<const ElfW(Dyn) *>(Image.dlpi_addr +
                                                               Part.p_vaddr);
         Part.p_type == PT_DYNAMIC && Tag->d_tag != DT_NULL; ++Tag)
      Tags[Tag->d_tag] = Tag->d_un.d_val;
  // The loader has relocated these, unless they are read-only.
  const auto Address = [&](long Tag) {
    return Tags[Tag] + (Tags[Tag] < Image.dlpi_addr ? Image.dlpi_addr : 0);
  };
  const auto Table = [&](long Start, long Bytes) {
    return std::span(reinterpret_cast<const ElfW(Rela) *>(Address(Start)),
                     Tags[Bytes] / sizeof(ElfW(Rela)));
  };
  const auto *Symbols = reinterpret_cast<const ElfW(Sym) *>(Address(DT_SYMTAB));
  const auto *Names = reinterpret_cast<const char *>(Address(DT_STRTAB));
  for (const auto Rows :
       {Table(DT_JMPREL, DT_PLTRELSZ),
        Table(DT_RELA, DT_RELASZ).subspan(Tags[DT_RELACOUNT])})
    for (const ElfW(Rela) &Row : Rows) {
      const ElfW(Sym) &Symbol = Symbols[ELF64_R_SYM(Row.r_info)];
      auto **Slot = reinterpret_cast<void **>(Image.dlpi_addr + Row.r_offset);
      if (Symbol.st_shndx != SHN_UNDEF || Row.r_offset % sizeof *Slot ||
          !holds(Image, Slot, PF_W))
        continue;
      if (void *Wanted = bindingOf(Image, Names + Symbol.st_name, *Slot);
          Wanted != *Slot)
        overwrite(Image, Slot, Wanted);
    }
}

static void rebindVariables(const dl_phdr_info &Image) {
  const Bindings *Known = Bound;
  if (!Known || Known->ByAddress.empty())
    return;
  const void *Lowest = Known->ByAddress.begin()->first,
             *Highest = Known->ByAddress.rbegin()->first;
  for (const ElfW(Phdr) &Part : segmentsOf(Image)) {
    if (Part.p_type != PT_LOAD || !(Part.p_flags & PF_W))
      continue;
    const uintptr_t Start = Image.dlpi_addr + Part.p_vaddr;
    for (auto **Slot = reinterpret_cast<void **>((Start + 7) & ~7UL);
         reinterpret_cast<uintptr_t>(Slot + 1) <= Start + Part.p_memsz; ++Slot)
      if (void *Now = *Slot;
          Now >= Lowest && Now <= Highest && hookFor(Now) != Now)
        overwrite(Image, Slot, hookFor(Now));
  }
}

/// The loader's lock is held meanwhile, so visits take turns, and no image goes
/// away. Visit gives true to stop.
template <typename Visitor> static void forEachImage(Visitor Visit) {
  dl_iterate_phdr(
      [](dl_phdr_info *Image, size_t, void *Own) -> int {
        return (*static_cast<Visitor *>(Own))(*Image);
      },
      &Visit);
}

/// Visits the images once all are relocated, and gives the count of additions.
template <typename Visitor> static unsigned long long sweep(Visitor Visit) {
  for (;;) {
    Sweep Pass;
    forEachImage([&](const dl_phdr_info &Image) {
      Pass.Seen = {Image.dlpi_adds, Image.dlpi_subs};
      Pass.Files.emplace_back(Image.dlpi_name);
      return false;
    });
    // This waits for another thread's dlopen, which lists an image early.
    Dl_info Ignored;
    dladdr(&AllHooks, &Ignored);
    adoptProviders(Pass.Files);
    forEachImage([&](const dl_phdr_info &Image) {
      Pass.IsStale = Pass.Seen != Changes(Image.dlpi_adds, Image.dlpi_subs);
      if (!Pass.IsStale && !isExempt(Image))
        Visit(Image);
      return Pass.IsStale;
    });
    if (!Pass.IsStale)
      return Pass.Seen.first;
  }
}

void rebindNewImages() {
  bool IsDone = false;
  forEachImage([&](const dl_phdr_info &Image) {
    IsDone = Image.dlpi_adds == SweptAt;
    return true;
  });
  if (IsDone)
    return;
  const int ErrorBefore = errno;
  SweptAt = sweep([](const dl_phdr_info &Image) {
    // A new image may have the address of one that is gone, and a new provider
    // may serve an old image.
    static auto &Done = *new std::set<const void *>;
    static std::pair<unsigned long long, const Bindings *> HoldsFor;
    if (const decltype(HoldsFor) Now = {Image.dlpi_subs, Bound};
        std::exchange(HoldsFor, Now) != Now)
      Done.clear();
    if (Done.insert(Image.dlpi_phdr).second)
      rebindImports(Image);
  });
  errno = ErrorBefore;
}

void rebindKeptAddresses() { sweep(rebindVariables); }

__attribute__((constructor)) static void rebindAtStart() { rebindNewImages(); }

SDC_HOOK(Driver, cuGetProcAddress,
         (const char *Name, void **Found, int Release, uint64_t Flags)) {
  const int Status = Real(Name, Found, Release, Flags);
  if (!Status)
    *Found = hookFor(*Found);
  return Status;
}

SDC_HOOK(Driver, cuGetProcAddress_v2,
         (const char *Name, void **Found, int Release, uint64_t Flags,
          void *Outcome)) {
  const int Status = Real(Name, Found, Release, Flags, Outcome);
  if (!Status)
    *Found = hookFor(*Found);
  return Status;
}

} // namespace sdc::jit
