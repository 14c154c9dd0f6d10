// What sdctool and the timer, which it loads into a program, agree on.
#ifndef SDCOPT_MEASURE_TIMER_PROTOCOL_H
#define SDCOPT_MEASURE_TIMER_PROTOCOL_H

namespace sdc::timer {

/// The environment variables that give CUPTI's path, the folder to write to,
/// and the number of launches after which a process is ended.
inline constexpr char CuptiVariable[] = "SDCOPT_TIMER_CUPTI",
                      FolderVariable[] = "SDCOPT_TIMER_FOLDER",
                      LimitVariable[] = "SDCOPT_TIMER_LIMIT";

/// The endings of each process's files: lines of "LAUNCHES NANOSECONDS NAME"; a
/// module that sdcopt has marked; why nothing could be timed; and a sign that
/// the limit was reached.
inline constexpr char TimesEnding[] = ".times", ModuleEnding[] = ".cubin",
                      ErrorEnding[] = ".error", StoppedEnding[] = ".stopped";

} // namespace sdc::timer

#endif
