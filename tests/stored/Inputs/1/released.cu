// The first release made released.o of this, with CUDA 13.0 on x86-64:
// sdcopt --sdc-policy=full -arch=sm_90 -Xcompiler -fPIC -c released.cu
__global__ void released(int *Out) { Out[threadIdx.x] += 1; }

extern "C" void launchReleased(int *Out) { released<<<1, 32>>>(Out); }
