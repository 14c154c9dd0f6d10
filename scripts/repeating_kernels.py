"""Writes seeded PTX kernels that repeat their products and sums.

nvcc removes most such repeats before it writes PTX. Where a compiler leaves them,
ptxas merges them, which hides what it fused. They launch as random_kernels.py's do.
"""

import random

from random_kernels import THREADS, WORDS_PER_THREAD

# A type's width, and the bits that 1.0 and a fraction take.
TYPES = {
    "f32": (32, 0x3F800000, 0x7FFFFF),
    "f64": (64, 0x3FF << 52, (1 << 52) - 1),
    "f16": (16, 0x3C00, 0x3FF),
    "f16x2": (32, 0x3C003C00, 0x3FF03FF),
}
INPUTS = 4

# An opcode, and the earlier steps that it reads. The first steps are the inputs.
Step = tuple[str, list[int]]


def choose_steps(rng: random.Random) -> list[Step]:
    steps: list[Step] = [("ld", [])] * INPUTS
    repeat_of: dict[int, int] = {}
    for _ in range(rng.randint(4, 12)):
        count = len(steps)
        if count == INPUTS or rng.random() > 0.3:
            name = rng.choices(["mul", "add", "sub", "neg"], [4, 3, 2, 1])[0]
            reads = rng.sample(range(count)[-6:], 1 if name == "neg" else 2)
            steps.append((name, reads))
            continue
        for original in range(rng.randrange(INPUTS, count), count)[: rng.randint(1, 3)]:
            name, reads = steps[original]
            reads = [repeat_of.get(n, n) if rng.random() < 0.8 else n for n in reads]
            if name != "sub" and rng.random() < 0.2:
                reads.reverse()
            repeat_of[original] = len(steps)
            steps.append((name, reads))
    return steps


def kernel(seed: int) -> str:
    rng = random.Random(seed)
    kind = list(TYPES)[seed % len(TYPES)]
    bits, one, fraction = TYPES[kind]
    steps = choose_steps(rng)
    read = {n for _, reads in steps for n in reads}
    lines = [
        f".reg .b{bits} %v<{len(steps)}>, %hash",
        ".reg .b32 %thread, %block",
        ".reg .b64 %in, %out",
        "ld.param.u64 %in, [in]",
        "ld.param.u64 %out, [out]",
        "mov.u32 %thread, %tid.x",
        "mov.u32 %block, %ctaid.x",
        f"mad.wide.u32 %in, %thread, {8 * INPUTS}, %in",
        f"mad.lo.u32 %thread, %block, {THREADS}, %thread",
        f"mad.wide.u32 %out, %thread, {4 * WORDS_PER_THREAD}, %out",
        f"mov.b{bits} %hash, 0",
    ]
    for n, (name, reads) in enumerate(steps):
        if name == "ld":
            lines += [
                f"ld.global.b{bits} %v{n}, [%in+{8 * n}]",
                f"and.b{bits} %v{n}, %v{n}, {fraction}",
                f"or.b{bits} %v{n}, %v{n}, {one}",
            ]
            continue
        lines.append(f"{name}.{kind} " + ", ".join(f"%v{r}" for r in [n, *reads]))
        # Some results that feed others are output too, and a few stay dead.
        if rng.random() < (0.2 if n in read else 0.95):
            lines.append(f"mad.lo.u{bits} %hash, %hash, 31, %v{n}")
    lines += [f"st.global.b{bits} [%out], %hash", "ret"]
    body = "".join(f"\t{line};\n" for line in lines)
    return f".entry k{seed}(.param .u64 in, .param .u64 out)\n{{\n{body}}}\n"


def source(seeds: range, arch: str) -> str:
    # CUDA 12.0 reads nothing after 8.0, which knows no GPU after sm_90.
    version = "8.0" if int(arch.strip("sm_af")) <= 90 else "9.0"
    head = f".version {version}\n.target {arch}\n.address_size 64\n"
    return head + "".join(map(kernel, seeds))
