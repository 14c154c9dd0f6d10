/* What a program can ask of the sdcopt runtime. Every object that sdcopt has
 * hardened defines these functions; without one, link with -lsdcopt.
 *
 * All of them speak for the whole process, may be called from any thread at any
 * time, and make no CUDA call. */
#ifndef SDCOPT_H
#define SDCOPT_H

#pragma GCC visibility push(default)
#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(readability-identifier-naming) */

/* The number of checks that have failed so far. It does not wait for kernels:
 * synchronise first. What it counts has been reported when it returns. */
long long sdcopt_detected(void);

/* The same, on one device. */
long long sdcopt_detected_on(int device);

/* Whether a failed check lets the program go on. This overrides SDC_ON_ERROR.
 */
void sdcopt_set_continue(int go_on);

/* The record is a line of the log, in JSON. The kernel is empty if the device
 * did not name it. Both last until the callback returns. */
typedef void (*sdcopt_callback)(int device, const char *kernel,
                                const char *record, void *user);

/* Sets the one function that is called after each detection, or with null,
 * none. It runs on the runtime's thread, and must not call CUDA or throw. If
 * the program is to end, it does so when the callback returns, or after 5
 * seconds. */
void sdcopt_set_callback(sdcopt_callback callback, void *user);

/* Overrides SDC_BUDGET from the next launch on, with text such as "2%". Null or
 * "" protects every launch. So does text that is unclear, which gives a warning
 * and -1 in place of 0. A new budget starts with no credit. */
int sdcopt_set_budget(const char *budget);

/* NOLINTEND(readability-identifier-naming) */

#ifdef __cplusplus
}
#endif
#pragma GCC visibility pop

#endif
