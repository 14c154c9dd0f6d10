#!/usr/bin/env python3
"""Writes seeded, random CUDA kernels that are memory-safe and deterministic.

Each is `kN(const unsigned *in, unsigned *out)`, for BLOCKS blocks of THREADS,
with INPUT_WORDS of input and OUTPUT_WORDS of zeroed output.
"""

import argparse
import random

THREADS, BLOCKS, INPUT_WORDS, WORDS_PER_THREAD = 128, 3, 1024, 16
OUTPUT_WORDS = (THREADS * BLOCKS + 1) * WORDS_PER_THREAD

PRELUDE = f"""#include <cuda_fp16.h>
typedef unsigned long long wide;
#define IN(i) in[(i) % {INPUT_WORDS}u]
#define REAL(i) ((int)(IN(i) % 2001u) / 250.0f - 4.0f)
static __device__ __noinline__ float bend(float x, unsigned n) {{
  for (n &= 3; n; --n) x = x * 0.75f + 1.0f / (1.0f + x * x);
  return x;
}}
static __device__ __noinline__ float ratio(float x, float y) {{
  return __fdividef(x, y) + rsqrtf(y);
}}
static __device__ __noinline__ unsigned tree(unsigned x, unsigned n) {{
  return n ? tree(x * 3, n - 1) - x * tree(x + n, n / 2) : x;
}}
static __device__ __noinline__ unsigned trade(unsigned x) {{
  return __shfl_xor_sync(~0u, x, 1) * 5 + x;
}}
static __device__ __noinline__ void mix(unsigned *to, unsigned x) {{ *to ^= x; }}
static __device__ unsigned halve(unsigned x) {{ return x / 2; }}
static __device__ unsigned square(unsigned x) {{ return x * x; }}
"""

# By type: u is unsigned, w 64 bits wide, f float, d double and h half. A capital
# stands for an expression of that type, and C for a condition.
NAMES = {"U": "u", "W": "w", "F": "f", "D": "d", "H": "h"}
EXPRESSIONS = {
    "U": "U + U;U - U;U * U;U ^ U;U & U;U | U;U << (U & 31);U >> (U & 31);"
    "U / (U | 1);U % 37u;min(U, U);(unsigned)__popc(U);__brev(U);C ? U : U;"
    "IN(U);IN(id + 5);(unsigned)(W >> 17);(unsigned)(short)U;threadIdx.x;"
    "(unsigned)__float2int_rn(F);own[U & 7];__byte_perm(U, U, 0x5140);blockIdx.x",
    "W": "W + W;W * W;W ^ (W >> 29);W - U;(wide)U * U;W / (U | 1);C ? W : W",
    "F": "F + F;F - F;F * F;F * F + F;F * 0.5f - F * F;fmaf(F, F, F);F / F;"
    "sqrtf(fabsf(F));__expf(-fabsf(F));fminf(F, F);C ? F : F;REAL(U);(float)D;"
    "(float)(U & 255);__half2float(H);__fdividef(F, F) + F;bend(F, U);-F;tanhf(F);"
    "__sinf(F);__cosf(F);__log2f(F);rsqrtf(F);__powf(F, F);1 / F;ratio(F, F);"
    "ratio(F, 7);__uint_as_float(U | 0x7f000000)",
    "D": "D + D;D * D;D * D - D;D * 0.25 + F;fmax(D, D);C ? D : D;(double)F;D / 3",
    "H": "__hadd(H, H);__hmul(H, H);__hfma(H, H, H);__float2half(F);C ? H : H",
    "C": "U < U;(U & 3) == 0;F > F;D <= D;W > W;C && C;threadIdx.x < 45",
}
ANYWHERE = [
    "own[U & 7] = U;",
    f"atomicAdd(out + {OUTPUT_WORDS - WORDS_PER_THREAD} + (U & 7), U);",
    "mine[12 + (U & 3)] ^= U;",
    "mix(mine + 12 + (U & 3), U);",
]
DEEP_CALLS = ["u0 += tree(U, U & 3);", "u1 += (C ? halve : square)(U);"]
# What a loop of fixed length does with its counter, which ptxas may come to know.
COUNTED = [
    "f0 = 1 + f0 * __fdividef(F, k);",
    "f1 += F / k;",
    "f2 = f2 * 0.5f + sqrtf(k);",
    "f0 += F * __sinf(k * 0.3f);",
    "f1 = f1 * rsqrtf(k) + F;",
    "f2 = F * (float)k;",
    "u0 += U / k;",
]
# Only where all of a block's threads arrive together.
TOGETHER = [
    (
        "tile[threadIdx.x] = F; __syncthreads(); "
        f"f0 = F + tile[U % {THREADS}]; __syncthreads();"
    ),
    "f1 = F + __shfl_xor_sync(~0u, F, 5);",
    "u0 = __shfl_sync(~0u, U, U & 31);",
    "u1 ^= __ballot_sync(~0u, C);",
    "u2 += __syncthreads_count(C);",
    "u0 += __match_any_sync(~0u, U & 3);",
    "u1 += __any_sync(~0u, C) + __all_sync(~0u, C);",
    "u2 ^= __shfl_up_sync(~0u, U, 3, 8);",
    "d0 = D + __shfl_down_sync(~0u, D, 1);",
    "u1 = trade(U);",
    "if (threadIdx.x & 1) u0 = trade(U); else u1 += __shfl_xor_sync(~0u, U, 1);",
    "if (threadIdx.x & 2) u2 = __ballot_sync(~0u, C); else u0 ^= __ballot_sync(~0u, C);",
    (
        "if (threadIdx.x % 32 < 20) { unsigned v = __shfl_down_sync(0xfffff, U, 4); "
        "if (threadIdx.x % 32 < 16) u1 += v; }"
    ),
]


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        # These change how ptxas compiles the whole file, so few files have them.
        self.calls_deeply = seed % 250 < 25

    def expand(self, text: str, depth: int) -> str:
        """Replaces each capital that stands alone."""
        out = ""
        for index, letter in enumerate(text):
            around = text[index - 1 : index] + text[index + 1 : index + 2]
            if letter in EXPRESSIONS and not any(c.isalpha() for c in around):
                out += self.expression(letter, depth)
            else:
                out += letter
        return out

    def expression(self, kind: str, depth: int) -> str:
        if kind in NAMES and (depth <= 0 or self.random.random() < 0.3):
            return f"{NAMES[kind]}{self.random.randrange(3)}"
        form = self.random.choice(EXPRESSIONS[kind].split(";"))
        return f"({self.expand(form, depth - 1)})"

    def block(self, count: int, depth: int, together: bool) -> str:
        return "".join(self.statement(depth, together) for _ in range(count))

    def statement(self, depth: int, together: bool) -> str:
        choice = self.random.random()
        count = self.random.randint(1, 4)
        if depth and choice < 0.12:
            then, other = (self.block(n, depth - 1, False) for n in (count, count - 1))
            return f"if {self.expression('C', 2)} {{\n{then}}} else {{\n{other}}}\n"
        if depth and choice < 0.24:
            even = self.random.random() < 0.5
            rounds = self.random.choice(
                ["3", "in[7] % 9"] if even else ["u0 % 7", "threadIdx.x & 5"]
            )
            body = self.block(count, depth - 1, together and even)
            if not even and self.random.random() < 0.3:
                body += f"if {self.expression('C', 1)} break;\n"
            return f"for (unsigned n = {rounds}; n; --n) {{\nu2 += n;\n{body}}}\n"
        if choice < 0.26:
            length = self.random.choice([5, 40, 150])
            step = self.expand(self.random.choice(COUNTED), 0)
            return f"for (int k = 1; k <= {length}; ++k) {step}\n"
        if choice < 0.44:
            forms = ANYWHERE + (TOGETHER if together else [])
            return self.expand(self.random.choice(forms), 1) + "\n"
        kind = self.random.choice("UUUFFFFWDH")
        return f"{self.expression(kind, 0)} = {self.expression(kind, 3)};\n"

    def kernel(self, name: str) -> str:
        starts = "".join(
            f"unsigned u{n} = IN(id + {n}); wide w{n} = (wide)u{n} * u{n}; "
            f"float f{n} = REAL(3 * id + {n}); double d{n} = f{n} / 7.0; "
            f"__half h{n} = __float2half(f{n});\n"
            for n in range(3)
        )
        body = self.block(self.random.randint(4, 10), 2, True)
        if self.calls_deeply:
            body += self.expand(self.random.choice(DEEP_CALLS), 1) + "\n"
        if self.random.random() < 0.3:
            body += f"if {self.expression('C', 1)} return;\n" + self.block(2, 1, False)
        # Which NaN a double-precision operation passes on is up to ptxas.
        ends = "".join(
            f"mine[{n}] = u{n} ^ (w{n} >> 32) ^ w{n}; "
            f"mine[{3 + n}] = __float_as_uint(f{n} == f{n} ? f{n} : 0); "
            f"mine[{6 + n}] = d{n} == d{n} ? __double2hiint(d{n}) ^ "
            f"__double2loint(d{n}) : 0; mine[{9 + n}] = __half_as_ushort(h{n});\n"
            for n in range(3)
        )
        return (
            f'extern "C" __global__ void {name}(const unsigned *in, unsigned *out) {{\n'
            f"__shared__ float tile[{THREADS}]; unsigned own[8] = {{}};\n"
            "const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;\n"
            f"unsigned *mine = out + id * {WORDS_PER_THREAD};\n"
            f"{starts}{body}{ends}}}\n"
        )


def source(seeds: range) -> str:
    return PRELUDE + "".join(Writer(seed).kernel(f"k{seed}") for seed in seeds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    print(source(range(first := parser.parse_args().seed, first + 1)))
