// What the parts of the mock share: MockCuda.cpp plays the error handler,
// MockClock.cpp keeps the time, MockGraphs.cpp holds graphs,
// MockRehearsals.cpp follows those, and MockModules.cpp loads cubins.
#ifndef SDCOPT_TESTS_RUNTIME_INPUTS_MOCK_H
#define SDCOPT_TESTS_RUNTIME_INPUTS_MOCK_H

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <map>
#include <string>

namespace mock {

struct Module;

struct Kernel {
  Module *Owner;
  std::string Name;
  /// Null unless this is a further version.
  Kernel *Named;
  std::map<int, int> Attributes;
  bool HasRun;

  bool is(const char *Word) const { return Name.find(Word) != Name.npos; }
};

/// The argument of a kernel whose name holds "timed": the microseconds that
/// each version takes, and a number for the record.
struct Work {
  float Plain, Twins, Uncapped;
  int Tag;
};

struct Launch {
  Kernel *What;
  long long Threads;
  Work Given;
};

bool isSet(const char *Variable, const char *Value);
void require(bool Holds, const char *Rule);
CUresult enter(const char *Call);
int currentDevice();
/// By its host function or its handle.
Kernel *kernelOf(const void *Name);
Kernel *kernelNamed(const std::string &Name);
/// An unarmed module, at the address of Old unless that is null.
Module *newModule(Module *Old);
void makeCurrent(int Device);
/// Whether the program loaded it; and if so, what it holds.
bool isLoaded(const Module *Owner);
bool defines(const Module *Owner, const std::string &Symbol);
Kernel *functionIn(Module *Owner, const std::string &Name);
/// The kernel of which Name is a version.
std::string withoutTags(std::string Name);
Launch launchOf(Kernel *What, long long Threads, void **Values);

/// Runs the launch's checks, and takes its time.
void run(const Launch &Call, void *Stream);
void takeTime(const Launch &Call, void *Stream);
/// Makes Stream wait until Microseconds; and gives when it will be done.
double finishOf(void *Stream, double Microseconds = 0);

/// What a launch does for a rehearsal; empty if it is no part of one. Only the
/// real run takes time.
struct Step {
  std::string Text;
  bool IsReal;
};
Step stepOf(const Kernel &What, unsigned Width, void **Values);
void play(const Step &Taken);

bool isCapturing();
void capture(const Launch &Call);

/// CUDA's runtime looks up the driver's functions, which `sdctool run`
/// replaces. This one does if the program exports `mockLookUp` to do that for
/// it.
bool hasEntries();
void *entryOf(const char *Name, void *Own);

} // namespace mock

#define MOCK_ENTRY(Name)                                                       \
  reinterpret_cast<decltype(&(Name))>(                                         \
      entryOf(#Name, reinterpret_cast<void *>(Name)))

#define MOCK_ALIAS(Name, Suffix)                                               \
  decltype(Name) Name##Suffix __attribute__((alias(#Name)));

#endif
