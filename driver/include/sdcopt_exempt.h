/* SDCOPT_EXEMPT, as the first statement of a kernel, makes sdcopt leave that
   kernel alone:

     __global__ void preview(float *Image) {
       SDCOPT_EXEMPT;
       ...
     }

   It declares a register that nothing uses, so plain nvcc and clang accept it
   and make no instruction of it. This file may be copied into your project. */
#ifndef SDCOPT_EXEMPT_H
#define SDCOPT_EXEMPT_H

#ifdef __CUDA_ARCH__
#define SDCOPT_EXEMPT __asm__ __volatile__("{ .reg .pred sdcopt_exempt; }")
#else
#define SDCOPT_EXEMPT ((void)0)
#endif

#endif
