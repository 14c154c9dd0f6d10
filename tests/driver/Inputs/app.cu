__global__ void scale(float *Data, float Factor) {
  Data[blockIdx.x * blockDim.x + threadIdx.x] *= Factor;
}

int main() { scale<<<1, 1>>>(nullptr, 2); }
