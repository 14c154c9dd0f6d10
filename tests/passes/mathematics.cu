// A mathematical function passes on the faults of its argument, whatever its
// tests for special cases, and its result has an ordinary size.
// RUN: nvcc -arch=sm_90 -ptx %s -o %t.ptx
// RUN: sdctool features %t.ptx -o %t.csv
// RUN: python3 %S/Inputs/columns.py %t.csv function silent_chance \
// RUN:   | grep '^ld.global.f' | awk '$3 >= 25' | count 32
// RUN: python3 %S/Inputs/columns.py %t.csv function log2_magnitude \
// RUN:   | awk '/^(add|fma).*f(32|64) _Z/ { sum[$2] = $3 } \
// RUN:     END { for (k in sum) if (sum[k] > -8 && sum[k] < 8) print k }' \
// RUN:   | count 32

#define SUM_OF(Name, Term)                                                     \
  template <class T> __global__ void Name(T *Data, int Count) {                \
    T Sum = 0;                                                                 \
    _Pragma("unroll 1") for (int I = 0; I < Count; ++I) {                      \
      const T X = Data[I];                                                     \
      Sum += (Term);                                                           \
    }                                                                          \
    Data[Count + threadIdx.x] = Sum;                                           \
  }                                                                            \
  template __global__ void Name(float *, int);                                 \
  template __global__ void Name(double *, int);

SUM_OF(sumAsin, asin(X))
SUM_OF(sumAtan, atan(X))
SUM_OF(sumCbrt, cbrt(X))
SUM_OF(sumCosh, cosh(X))
SUM_OF(sumErf, erf(X))
SUM_OF(sumExp, exp(X))
SUM_OF(sumExp2, exp2(X))
SUM_OF(sumExpm1, expm1(X))
SUM_OF(sumHypot, hypot(X, X + 1))
SUM_OF(sumLog, log(X))
SUM_OF(sumPow, pow(X, X))
SUM_OF(sumSin, sin(X))
SUM_OF(sumSinpi, sinpi(X))
SUM_OF(sumSqrt, sqrt(X))
SUM_OF(sumTan, tan(X))
SUM_OF(sumTanh, tanh(X))
