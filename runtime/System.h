// The C library calls of the host runtime. It is pasted after the user's code
// has been preprocessed, where a system header would redefine its own types, so
// it declares what it needs under names that cannot clash.
#ifndef SDCOPT_RUNTIME_SYSTEM_H
#define SDCOPT_RUNTIME_SYSTEM_H

// Optimising the runtime in every unit would add a tenth to a small compile,
// and save a launch only nanoseconds.
#ifdef __clang__
#define SDCOPT_UNOPTIMISED optnone
#else
#define SDCOPT_UNOPTIMISED optimize("O0")
#endif

/// The user's coverage and tracing are for the user's code.
#if defined __clang__ && __clang_major__ < 13
#define SDCOPT_UNINSTRUMENTED no_instrument_function
#else
#define SDCOPT_UNINSTRUMENTED                                                  \
  no_instrument_function, no_profile_instrument_function
#endif

/// Hidden, since each program or shared library may hold its own static CUDA
/// runtime, which knows only its own kernels.
#define SDCOPT_FUNCTION                                                        \
  inline __attribute__((visibility("hidden"), SDCOPT_UNOPTIMISED,              \
                        SDCOPT_UNINSTRUMENTED))

/// For what another thread, or the device, writes or reads.
#define SDCOPT_LOAD(Variable) __atomic_load_n(&(Variable), __ATOMIC_SEQ_CST)
#define SDCOPT_STORE(Variable, Value)                                          \
  __atomic_store_n(&(Variable), Value, __ATOMIC_SEQ_CST)

#define SDCOPT_LIBC(Name) __asm__(#Name) __attribute__((visibility("default")))
/// Before glibc 2.34 these live in libdl and libpthread, which CUDA loads but
/// the user's link line need not name.
#define SDCOPT_WEAK_LIBC(Name) __attribute__((weakref(#Name), unused))

// The linker merges inline functions of one name, so each release has a
// namespace of its own.
namespace sdcopt_runtime_v2 {
namespace sys {

// Linux's values, on x86-64 and AArch64 alike.
enum {
  Interrupted = 4,
  StandardError = 2,
  // Without waiting for a pipe's reader, and closed by exec.
  CreateOrAppend = 02006101,
  WallClock = 0,
  SteadyClock = 1,
  LoadedSegment = 1,
  NoteSegment = 4,
  Writable = 2,
  ReadAndWrite = 0x3,
  PrivateAndAnonymous = 0x22,
  SetMask = 2,
  Terminate = 15,
  LastSignal = 64,
  BindLazily = 0x1,
  OnlyIfLoaded = 0x4,
  NeverUnload = 0x1000
};

struct Mutex {
  long Opaque[8];
};
struct SignalSet {
  long Opaque[16];
};
struct Image {
  const char *File;
  void *Opaque[3];
};
struct Segment {
  unsigned Type, Flags;
  unsigned long Offset, Address, Physical, FileBytes, Bytes, Alignment;
};
struct LoadedImage {
  unsigned long Base;
  const char *File;
  const Segment *Segments;
  unsigned short SegmentCount;
};
struct Instant {
  long Seconds, Nanoseconds;
};
struct Date {
  long Opaque[7];
};

int *errorNumber() SDCOPT_LIBC(__errno_location);
char *describeError(int) SDCOPT_LIBC(strerror);
char *environment(const char *) SDCOPT_LIBC(getenv);
long parseNumber(const char *, char **, int) SDCOPT_LIBC(strtol);
int hostName(char *, unsigned long) SDCOPT_LIBC(gethostname);
char *workingFolder(char *, unsigned long) SDCOPT_LIBC(getcwd);
int readClock(int, Instant *) SDCOPT_LIBC(clock_gettime);
Date *dateOf(const long *, Date *) SDCOPT_LIBC(gmtime_r);
unsigned long formatDate(char *, unsigned long, const char *, const Date *)
    SDCOPT_LIBC(strftime);
int openFile(const char *, int, ...) SDCOPT_LIBC(open);
int closeFile(int) SDCOPT_LIBC(close);
long writeBytes(int, const void *, unsigned long) SDCOPT_LIBC(write);
void *mapMemory(void *, unsigned long, int, int, int, long) SDCOPT_LIBC(mmap);
int sleepMicroseconds(unsigned) SDCOPT_LIBC(usleep);
int sendSignal(int, int) SDCOPT_LIBC(kill);
int compareCaseless(const char *, const char *) SDCOPT_LIBC(strcasecmp);
int processId() SDCOPT_LIBC(getpid);
unsigned long threadId() SDCOPT_LIBC(pthread_self);
int visitImages(int (*)(LoadedImage *, unsigned long, void *), void *)
    SDCOPT_LIBC(dl_iterate_phdr);
int callAtExit(void (*)()) SDCOPT_LIBC(atexit);
void exitNow(int) SDCOPT_LIBC(_exit);
int lock(Mutex *) SDCOPT_LIBC(pthread_mutex_lock);
int unlock(Mutex *) SDCOPT_LIBC(pthread_mutex_unlock);
// glibc's list of open streams.
void lockStreams() SDCOPT_LIBC(_IO_list_lock);
void unlockStreams() SDCOPT_LIBC(_IO_list_unlock);
void *firstStream() SDCOPT_LIBC(_IO_iter_begin);
void *nextStream(void *) SDCOPT_LIBC(_IO_iter_next);
int tryLockStream(void *) SDCOPT_LIBC(ftrylockfile);
void unlockStream(void *) SDCOPT_LIBC(funlockfile);
unsigned long pendingBytes(void *) SDCOPT_LIBC(__fpending);
int flushStream(void *) SDCOPT_LIBC(fflush);
int fillSignalSet(SignalSet *) SDCOPT_LIBC(sigfillset);
int maskSignals(int, const SignalSet *, SignalSet *) SDCOPT_LIBC(sigprocmask);

static int startThread(unsigned long *, const void *, void *(*)(void *), void *)
    SDCOPT_WEAK_LIBC(pthread_create);
static void *openLibrary(const char *, int) SDCOPT_WEAK_LIBC(dlopen);
static void *findSymbol(void *, const char *) SDCOPT_WEAK_LIBC(dlsym);
static int findImage(const void *, Image *) SDCOPT_WEAK_LIBC(dladdr);

} // namespace sys
} // namespace sdcopt_runtime_v2

#endif
