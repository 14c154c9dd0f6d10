// Runs tiny.cu's kernel from a PTX file, as a program that sdcopt never saw.
#include <cstdio>

int main(int, char **Arguments) {
  cudaLibrary_t Library = nullptr;
  cudaKernel_t Kernel = nullptr;
  double *Sum = nullptr;
  unsigned Number = 3;
  void *Parameters[] = {&Sum, &Number, &Number};
  cudaMalloc(&Sum, sizeof(double));
  cudaLibraryLoadFromFile(&Library, Arguments[1], nullptr, nullptr, 0, nullptr,
                          nullptr, 0);
  cudaLibraryGetKernel(&Kernel, Library, "_Z4tinyPdjj");
  cudaLaunchKernel(static_cast<void *>(Kernel), 1, 1, Parameters, 0, nullptr);
  cudaDeviceSynchronize();
  std::puts(cudaGetErrorName(cudaGetLastError()));
}
