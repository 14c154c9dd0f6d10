"""What was protected, of all that the GPUs have run since enable()."""

import json
from dataclasses import dataclass

from ._runtime import library


@dataclass(frozen=True)
class KernelSummary:
    """Times are estimated from some of the launches, as if none were protected."""

    name: str
    launches: int
    protected_launches: int
    seconds: float
    protected_seconds: float


@dataclass(frozen=True)
class Summary:
    kernels: tuple[KernelSummary, ...]
    """The longest first. A graph stands among them for the time of its replays."""

    @property
    def seconds(self) -> float:
        return sum(kernel.seconds for kernel in self.kernels)

    @property
    def protected_share(self) -> float | None:
        """Of the GPU's time in kernels; None until some has been measured."""
        protected = sum(kernel.protected_seconds for kernel in self.kernels)
        return protected / self.seconds if self.seconds else None

    @property
    def unprotected(self) -> tuple[KernelSummary, ...]:
        """Those that have run without checks, by the time that they did."""
        bare = (
            kernel
            for kernel in self.kernels
            if kernel.protected_launches < kernel.launches
            or kernel.protected_seconds < kernel.seconds
        )
        return tuple(sorted(bare, key=lambda k: k.protected_seconds - k.seconds))

    def __str__(self) -> str:
        if self.protected_share is None:
            return "sdcopt: no kernel has run often enough to be timed"
        lines = [
            f"sdcopt: {self.protected_share:.1%} of {self.seconds:.3g} s "
            "in kernels was protected"
        ]
        for kernel in self.unprotected[:5]:
            share = (kernel.seconds - kernel.protected_seconds) / self.seconds
            lines.append(f"  {share:6.1%} unprotected in {kernel.name[:100]}")
        if untimed := sum(not kernel.seconds for kernel in self.kernels):
            lines.append(f"  left out: {untimed} with no time of their own")
        return "\n".join(lines)


def summary() -> Summary:
    """Waits for the GPUs. Unlike `check()`, it raises no detection."""
    library().sdcopt_jit_synchronise()
    sums: dict[str, list[int]] = {}
    fields = ("launches", "protected_launches", "time_us", "protected_time_us")
    for line in library().sdcopt_jit_summary().splitlines():
        record = json.loads(line)
        # The runtime has shared its time out among its kernels.
        if record["event"] == "graph" and not record["time_us"]:
            continue
        before = sums.get(record["kernel"], [0] * len(fields))
        sums[record["kernel"]] = [n + record[key] for n, key in zip(before, fields)]
    kernels = (
        KernelSummary(name, launches, protected, time / 1e6, covered / 1e6)
        for name, (launches, protected, time, covered) in sums.items()
    )
    return Summary(tuple(sorted(kernels, key=lambda kernel: -kernel.seconds)))
