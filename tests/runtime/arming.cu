// What arming costs, and how a detection ends the program.
//
// RUN: bash %S/Inputs/build-mock.sh %t && cd %t && export LD_LIBRARY_PATH=%t
// RUN: sdcopt --sdc-policy=full -c %s && g++ arming.o libcuda.so.1 -o arming
// RUN: run() { env "$@" 2>&1 && echo "status 0" || echo "status $?"; }
//
// RUN: export SDC_SCHEME=twin
// RUN: run MOCK_TRACE=1 ./arming | FileCheck %s --check-prefix=ONCE
// ONCE-NOT:  {{.}}
// ONCE:      before: 1 thread
// ONCE-NEXT: mock: cuCtxGetDevice
// ONCE-NEXT: mock: cuFuncGetModule
// ONCE-NEXT: mock: cuModuleGetGlobal
// ONCE-NEXT: mock: cuCtxGetDevice
// ONCE-NEXT: mock: cuDeviceGetName
// ONCE-NEXT: mock: cuDeviceGetPCIBusId
// ONCE-NEXT: mock: cuDeviceGetUuid
// ONCE-NEXT: mock: cuMemHostRegister
// ONCE-NEXT: mock: cuMemHostGetDevicePointer
// ONCE-NEXT: mock: cuStreamWriteValue64
// ONCE-NEXT: mock: cuFuncGetModule
// ONCE-NEXT: mock: cuFuncGetModule
// ONCE-NEXT: after: 2 thread
// ONCE-NEXT: status 0
//
// RUN: run MOCK_PLAIN=1 ./arming | FileCheck %s --check-prefix=PLAIN
// PLAIN:      before: 1 thread
// PLAIN-NEXT: after: 1 thread
// PLAIN-NEXT: status 0
//
// RUN: run MOCK_FAULT=wait ./arming | FileCheck %s --check-prefix=REPORT
// REPORT:      {{^}}sdcopt: silent data corruption detected{{$}}
// REPORT-NEXT: kernel: scale(int*, int)
// REPORT-NEXT: source: launches.cu
// REPORT-NEXT: block: (1,0,0)
// REPORT-NEXT: thread: (17,0,0)
// REPORT-NEXT: SM: 5
// REPORT-NOT:  detected
// REPORT:      {{^}}status 86
//
// Returning from main at once, before the thread has looked, loses nothing.
// RUN: for i in $(seq 20); do \
// RUN:   run MOCK_FAULT=leave ./arming | FileCheck %s --check-prefix=REPORT \
// RUN:   || exit 1; done
//
// RUN: run MOCK_FAULT=stall ./arming | FileCheck %s --check-prefix=STALL
// STALL:      silent data corruption detected
// STALL-NEXT: the device stopped before it said where
// STALL:      {{^}}status 86
//
// RUN: run MOCK_FAULT=wait SDC_EXIT_CODE=42 ./arming | grep -x 'status 42'
// RUN: for code in 0 256 -1 7x ''; do \
// RUN:   run MOCK_FAULT=wait SDC_EXIT_CODE=$code ./arming \
// RUN:   | grep -x 'status 86' || exit 1; done
//
// RUN: run MOCK_FAIL=cuFuncGetModule ./arming \
// RUN:   | FileCheck %s --check-prefix=UNARMED -DCALL=cuFuncGetModule
// RUN: run MOCK_FAIL=cuMemHostRegister ./arming \
// RUN:   | FileCheck %s --check-prefix=UNARMED -DCALL=cuMemHostRegister
// UNARMED:      sdcopt: warning: cannot arm {{.*}} [[CALL]] failed with code 2
// UNARMED-NEXT: after:
// UNARMED-NEXT: status 0
//
// The thread leaves a blocked signal pending, and a forked child can exit.
// RUN: run ./arming signal | FileCheck %s --check-prefix=SIGNAL
// SIGNAL:      took signal 10
// SIGNAL-NEXT: child status 0
//
// RUN: sdcopt --sdc-policy=none -c %s -o none.o
// RUN: nm arming.o > symbols && grep -q sdcopt_runtime symbols
// RUN: nm none.o > symbols && not grep sdcopt symbols

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// What the user's code leaves in force must not reach the runtime.
#pragma pack(1)

__global__ void first(int *Out) { Out[threadIdx.x] += 1; }
__global__ void second(int *Out) { Out[threadIdx.x] *= 3; }

static void printThreads(const char *When) {
  struct stat Tasks = {};
  stat("/proc/self/task", &Tasks);
  std::fprintf(stderr, "%s: %d thread\n", When,
               static_cast<int>(Tasks.st_nlink) - 2);
}

static void signalAndFork() {
  sigset_t Set;
  sigemptyset(&Set);
  sigaddset(&Set, SIGUSR1);
  sigprocmask(SIG_BLOCK, &Set, nullptr);
  kill(getpid(), SIGUSR1);
  usleep(20000);
  std::fprintf(stderr, "took signal %d\n", sigwaitinfo(&Set, nullptr));
  if (fork() == 0)
    std::exit(0);
  int Status = -1;
  wait(&Status);
  std::fprintf(stderr, "child status %d\n", Status);
}

int main(int WordCount, char **) {
  printThreads("before");
  for (int Round = 0; Round < 3; ++Round) {
    first<<<1, 1>>>(nullptr);
    second<<<1, 1>>>(nullptr);
  }
  printThreads("after");
  if (WordCount > 1)
    signalAndFork();
}
