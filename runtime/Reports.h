// What operators read: a report on stderr, and the same facts as a line of
// JSON.
#ifndef SDCOPT_RUNTIME_REPORTS_H
#define SDCOPT_RUNTIME_REPORTS_H

#include "runtime/Ledger.h"
#include "runtime/Score.h"

namespace sdcopt_runtime_v2 {

/// For each device. Later ones are counted, and told to the callback.
enum { MostDetections = 10 };

struct Report {
  Message ForPeople, Record;
};

/// Adds the time and the process to a record.
SDCOPT_FUNCTION void addProcess(Message &Record, const char *Time) {
  const Settings &Wanted = shared().Wanted;
  Record.addMember("time", Time);
  Record.addMember("host", Wanted.Host);
  Record.add(",\"pid\":%d,\"rank\":", sys::processId());
  if (Wanted.Rank == NoRank)
    Record.add("null");
  else
    Record.add("%d", Wanted.Rank);
}

/// The present, in UTC.
struct Timestamp {
  char Text[64];

  SDCOPT_FUNCTION Timestamp() : Text() {
    sys::Instant Now = {};
    sys::Date Today = {};
    sys::readClock(sys::WallClock, &Now);
    sys::dateOf(&Now.Seconds, &Today);
    __builtin_snprintf(Text + sys::formatDate(Text, 32, "%FT%T", &Today), 32,
                       ".%03ldZ", Now.Nanoseconds / 1000000);
  }
};

/// Adds the facts that every report has, after the place if there is one.
SDCOPT_FUNCTION void addCircumstances(Report &To, Gpu &Device,
                                      long long Count) {
  const Settings &Wanted = shared().Wanted;
  const Timestamp Now;
  To.ForPeople.add("  GPU:    %d, %s, %s, PCI %s\n  host:   %s, pid %d",
                   Device.Ordinal, *Device.Name ? Device.Name : "name unknown",
                   *Device.Uuid ? Device.Uuid : "UUID unknown",
                   *Device.Pci ? Device.Pci : "unknown", Wanted.Host,
                   shared().Owner);
  if (Wanted.Rank != NoRank)
    To.ForPeople.add(", rank %d", Wanted.Rank);
  To.ForPeople.add("\n  time:   %s\n"
                   "  count:  %lld failed on this GPU so far\n",
                   Now.Text, Count);
  addProcess(To.Record, Now.Text);
  To.Record.add(",\"device\":%d", Device.Ordinal);
  To.Record.addMember("gpu_name", Device.Name);
  To.Record.addMember("gpu_uuid", Device.Uuid);
  To.Record.addMember("pci", Device.Pci);
  if (shared().Ending && notice().Signal)
    To.Record.add(",\"signal\":%d", notice().Signal);
  To.Record.add(",\"count\":%lld,\"action\":\"%s\",\"selftest\":%s}\n", Count,
                shared().Ending     ? "abort"
                : shared().Continue ? "continue"
                                    : "repair",
                Wanted.SelfTest ? "true" : "false");
}

SDCOPT_FUNCTION void addHeading(Report &To, const char *Event,
                                const char *Heading) {
  To.ForPeople.add(
      "sdcopt: %s%s\n", Heading,
      shared().Wanted.SelfTest ? " (self-test, forced by SDC_SELFTEST=1)" : "");
  To.Record.add("{\"version\":1,\"event\":\"%s\"", Event);
}

/// The multiprocessors of a rehearsed block's runs. With evidence, the first is
/// the faulty one.
SDCOPT_FUNCTION void addSuspects(Report &To, unsigned First, unsigned Other,
                                 unsigned Verdict) {
  const unsigned Why = Verdict % WasRepaired;
  To.ForPeople.add("  SM:     %u", First);
  if (Why == ByVote)
    To.ForPeople.add(", whose result two other runs outvoted\n");
  else if (Why == ByOtherBlocks)
    To.ForPeople.add(", the only one that all the wrong blocks ran on\n");
  else if (First == Other)
    To.ForPeople.add(", which ran the block both times\n");
  else
    To.ForPeople.add(", or %u, which rehearsed the block\n", Other);
  To.Record.add(",\"thread\":null,\"sm\":%u,\"other_sm\":%u", First, Other);
  To.Record.addMember("evidence", Why == ByVote          ? "vote"
                                  : Why == ByOtherBlocks ? "blocks"
                                                         : "");
  To.Record.add(",\"repaired\":%s", Verdict & WasRepaired ? "true" : "false");
}

/// Where is null if the device never finished it. Kernel is its printable text.
SDCOPT_FUNCTION void addPlace(Report &To, const Place *Where,
                              const char *Kernel, const char *Source) {
  To.Record.addMember("kernel", Kernel);
  To.Record.addMember("source", Source);
  if (!Where) {
    To.ForPeople.add("  the device stopped before it said where\n");
    To.Record.add(",\"line\":null,\"block\":null,\"thread\":null,\"sm\":null");
    return;
  }
  To.ForPeople.add("  kernel: %s\n  source: %s", Kernel, Source);
  if (Where->Line) {
    To.ForPeople.add(":%u", Where->Line);
    To.Record.add(",\"line\":%u", Where->Line);
  } else {
    To.Record.add(",\"line\":null");
  }
  const unsigned *Block = Where->Block, *Thread = Where->Thread;
  To.ForPeople.add("\n  block:  (%u,%u,%u)\n", Block[0], Block[1], Block[2]);
  To.Record.add(",\"block\":[%u,%u,%u]", Block[0], Block[1], Block[2]);
  if (Thread[0] == NoThread)
    return addSuspects(To, Where->Multiprocessor, Thread[1], Thread[2]);
  To.ForPeople.add("  thread: (%u,%u,%u)\n  SM:     %u\n", Thread[0], Thread[1],
                   Thread[2], Where->Multiprocessor);
  To.Record.add(",\"thread\":[%u,%u,%u],\"sm\":%u", Thread[0], Thread[1],
                Thread[2], Where->Multiprocessor);
}

/// Kind names the file in a warning.
SDCOPT_FUNCTION void appendTo(const Message &Path, const char *Kind,
                              const Message &Text) {
  if (!Path.Size)
    return;
  // Opened each time: the program may close descriptors, and logs are rotated.
  const int File = sys::openFile(Path.Text, sys::CreateOrAppend, 0666);
  bool Written = File >= 0 && Text.writeTo(File);
  if (File >= 0 && sys::closeFile(File) != 0)
    Written = false;
  if (!Written)
    SDCOPT_WARN("cannot write the %s %.4096s: %s\n", Kind, Path.Text,
                sys::describeError(*sys::errorNumber()));
}

SDCOPT_FUNCTION void publish(const Report &What) {
  What.ForPeople.writeTo(sys::StandardError);
  appendTo(shared().Wanted.Log, "log", What.Record);
}

SDCOPT_FUNCTION void callBack(int Ordinal, const char *Kernel,
                              const char *Record) {
  Shared &State = shared();
  sys::lock(&State.Turn);
  const Callback Function = State.Function;
  void *User = State.User;
  SDCOPT_STORE(State.InCallback, true);
  sys::unlock(&State.Turn);
  // What it uses, such as an interpreter, may be gone once exit has begun.
  if (Function && SDCOPT_LOAD(State.Stage) == NotExiting)
    Function(Ordinal, Kernel, Record, User);
  SDCOPT_STORE(State.InCallback, false);
}

SDCOPT_FUNCTION void reportDetection(Gpu &Device, const Place *Where) {
  // The device that wrote the text is faulty, so its zeros may be missing.
  char Kernel[PlaceTextBytes + 2] = {};
  if (Where)
    __builtin_memcpy(Kernel, Where->Text, PlaceTextBytes);
  char *Source = Kernel + __builtin_strlen(Kernel) + 1;
  makePrintable(Kernel);
  makePrintable(Source);

  Report Made = {};
  const long long Count = failuresOn(Device.Ordinal);
  addHeading(Made, "detection", "silent data corruption detected");
  addPlace(Made, Where, Kernel, Source);
  addCircumstances(Made, Device, Count);
  if (shared().Ending || Device.Detections < MostDetections) {
    if (shared().Ending && notice().Signal)
      Made.ForPeople.add("  action: raising signal %d, and ending with status "
                         "%d within %d s\n",
                         notice().Signal, shared().Wanted.ExitCode,
                         notice().GraceSeconds);
    else if (shared().Ending)
      Made.ForPeople.add("  action: ending with status %d\n",
                         shared().Wanted.ExitCode);
    else
      Made.ForPeople.add(
          "  action: %sgoing on%s\n", shared().Continue ? "" : "repaired, and ",
          ++Device.Detections < MostDetections
              ? ""
              : "; further failures on this GPU are only counted");
    publish(Made);
    Device.Reported = Count;
  }
  callBack(Device.Ordinal, Kernel, Made.Record.Text);
}

SDCOPT_FUNCTION void reportRecurrence(Gpu &Device) {
  Report Made = {};
  addHeading(Made, "count",
             "silent data corruption detected again, so launches that were not "
             "rehearsed may be wrong");
  addCircumstances(Made, Device, Device.Reported = failuresOn(Device.Ordinal));
  Made.ForPeople.add("  action: ending with status %d\n",
                     shared().Wanted.ExitCode);
  publish(Made);
}

/// Reports each count that has doubled since its last report, so that a job
/// that is killed leaves a fair one; or at the end, each that has grown.
SDCOPT_FUNCTION void reportCounts(bool AtEnd) {
  for (const Watched *At = mailboxes(); At; At = At->Next) {
    Gpu &Device = *At->Device;
    if (!Device.Reported)
      continue;
    const long long Count = failuresOn(Device.Ordinal);
    if (AtEnd ? Count <= Device.Reported : Count / 2 < Device.Reported)
      continue;
    Report Made = {};
    addHeading(Made, "count", "more checks have failed");
    addCircumstances(Made, Device, Count);
    publish(Made);
    Device.Reported = Count;
  }
}

} // namespace sdcopt_runtime_v2

#endif
