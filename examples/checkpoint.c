/* Checks before each checkpoint, and redoes the steps that a fault has spoilt.
 */
#include "heat.h"

#include <sdcopt.h>
#include <stdio.h>

enum { Steps = 50, Interval = 10, MostTries = 3 };

static void onDetection(int Device, const char *Kernel, const char *Record,
                        void *User) {
  (void)Record, (void)User;
  printf("device %d failed in %s\n", Device, Kernel);
}

int main(void) {
  sdcopt_set_continue(1);
  sdcopt_set_callback(onDetection, NULL);
  heatRestore();
  for (int Done = 0, Tries = 0; Done < Steps;) {
    const long long Before = sdcopt_detected();
    heatAdvance(Interval);
    if (sdcopt_detected() == Before) {
      heatSave();
      Done += Interval;
      Tries = 0;
    } else if (++Tries < MostTries) {
      printf("redoing from step %d\n", Done);
      heatRestore();
    } else {
      puts("giving up on this GPU");
      return 86;
    }
  }
  printf("checksum %d\n", heatChecksum());
  return 0;
}
