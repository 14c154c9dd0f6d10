// The programs that check_scenes.py runs. Under SDC_SELFTEST=1 each thread of
// the kernel fails one check. Linked as a library, it is also their plugin.
#include "runtime/include/sdcopt.h"

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { Threads = 64, MostBlocks = 16384 };

static __global__ void scale(int *Out, int Factor) {
  const int Index = blockIdx.x * blockDim.x + threadIdx.x;
  Out[Index] = Index * Factor + 1;
}

static int *allocate() {
  int *Out = nullptr;
  cudaMalloc(&Out, MostBlocks * Threads * sizeof(int));
  return Out;
}

static void launch(int Blocks) {
  scale<<<Blocks, Threads>>>(allocate(), 3);
  cudaDeviceSynchronize();
}

static void once() { launch(1); }
static void million() { launch(MostBlocks); }

static void onceAndAsk() {
  once();
  sdcopt_detected();
}

static void repeatedly() {
  for (int Round = 0; Round < 30; ++Round)
    onceAndAsk();
}

static void *launchOnOwnStream(void *Out) {
  cudaStream_t Stream = nullptr;
  cudaStreamCreate(&Stream);
  for (int Round = 0; Round < 50; ++Round) {
    scale<<<1, Threads, 0, Stream>>>(static_cast<int *>(Out), 3);
    sdcopt_detected_on(0);
  }
  return nullptr;
}

static void fromThreads() {
  pthread_t Workers[8];
  for (pthread_t &Worker : Workers)
    pthread_create(&Worker, nullptr, launchOnOwnStream, allocate());
  for (const pthread_t Worker : Workers)
    pthread_join(Worker, nullptr);
  cudaDeviceSynchronize();
}

static void replayGraph() {
  cudaStream_t Stream = nullptr;
  cudaGraph_t Graph = nullptr;
  cudaGraphExec_t Executable = nullptr;
  int *Out = allocate();
  cudaStreamCreate(&Stream);
  cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal);
  scale<<<1, Threads, 0, Stream>>>(Out, 3);
  sdcopt_detected();
  cudaStreamEndCapture(Stream, &Graph);
  cudaGraphInstantiate(&Executable, Graph, 0);
  for (int Round = 0; Round < 3; ++Round) {
    cudaGraphLaunch(Executable, Stream);
    cudaDeviceSynchronize();
    sdcopt_detected();
  }
}

static void acrossReset() {
  once();
  cudaDeviceReset();
  once();
}

static void onTwoDevices() {
  onceAndAsk();
  cudaSetDevice(1);
  launch(2);
  std::printf("second device %lld\n", sdcopt_detected_on(1));
}

static void awaitChild() {
  int Status = -1;
  wait(&Status);
  std::printf("child status %d\n", Status);
}

static void forkBeforeAndAfter() {
  if (fork() == 0)
    return once();
  awaitChild();
  launch(2);
  std::fflush(stdout);
  if (fork() == 0)
    std::exit(sdcopt_detected() != 0);
  awaitChild();
}

static void withPlugins() {
  for (const char *File : {"./first.so", "./second.so"}) {
    void *Plugin = dlopen(File, RTLD_NOW);
    if (!Plugin)
      std::exit(std::puts(dlerror()));
    reinterpret_cast<void (*)()>(dlsym(Plugin, "launchInPlugin"))();
    dlclose(Plugin);
  }
  onceAndAsk();
}

static void changeMind() {
  sdcopt_set_continue(1);
  once();
  sdcopt_set_continue(0);
  once();
}

static void elsewhere() {
  onceAndAsk();
  if (chdir("..") == 0)
    once();
}

static void leaveAtOnce() {
  repeatedly();
  once();
  std::exit(3);
}

static void getKilled() {
  repeatedly();
  usleep(2500000);
  _exit(9);
}

static void hangInCallback() {
  sdcopt_set_callback([](int, const char *, const char *, void *) { pause(); },
                      nullptr);
  once();
}

static FILE *Saved;

static void *awaitInput(void *) {
  int Ends[2];
  if (pipe(Ends) == 0)
    std::fgetc(fdopen(Ends[0], "r"));
  return nullptr;
}

static void whileSaving() {
  Saved = std::fopen("saved", "w");
  std::fputs("first half, ", Saved);
  std::puts("buffered");
  pthread_t Reader = 0;
  pthread_create(&Reader, nullptr, awaitInput, nullptr);
  usleep(50000);
  once();
  std::puts("the wait returned");
}

static void finishSaving(int Number) {
  std::fprintf(Saved, "signal %d after %d", Number,
               sdcopt_detected() > 0); // NOLINT(bugprone-signal-handler)
  if (std::getenv("EXIT_IN_HANDLER"))
    std::exit(0); // NOLINT(bugprone-signal-handler)
}

static void withHandler() {
  std::signal(SIGTERM, finishSaving);
  std::signal(SIGUSR1, finishSaving);
  whileSaving();
}

static void launchNothing() {
  sdcopt_set_continue(1);
  sdcopt_detected();
  struct stat Tasks = {};
  stat("/proc/self/task", &Tasks);
  std::printf("threads %d\n", static_cast<int>(Tasks.st_nlink) - 2);
  std::exit(0);
}

static void echo(int Device, const char *Kernel, const char *Record,
                 void *Label) {
  dprintf(STDOUT_FILENO, "%s %d %zu %lld %s", static_cast<char *>(Label),
          Device, std::strlen(Kernel), sdcopt_detected(), Record);
}

extern "C" void launchInPlugin() { onceAndAsk(); }

int main(int, char **Words) {
  static const struct {
    const char *Name;
    void (*Play)();
  } Scenes[] = {{"once", once},
                {"million", million},
                {"repeat", repeatedly},
                {"threads", fromThreads},
                {"graph", replayGraph},
                {"reset", acrossReset},
                {"devices", onTwoDevices},
                {"fork", forkBeforeAndAfter},
                {"plugins", withPlugins},
                {"mind", changeMind},
                {"elsewhere", elsewhere},
                {"leave", leaveAtOnce},
                {"killed", getKilled},
                {"hang", hangInCallback},
                {"saving", whileSaving},
                {"handler", withHandler},
                {"nothing", launchNothing}};
  static char Label[] = "callback";
  sdcopt_set_callback(echo, Label);
  for (const auto &Scene : Scenes)
    if (std::strcmp(Words[1], Scene.Name) == 0)
      Scene.Play();
  std::printf("detected %lld, on the first device %lld, error %d\n",
              sdcopt_detected(), sdcopt_detected_on(0),
              static_cast<int>(cudaGetLastError()));
}
