# All that building and testing sdcopt needs, without root; see docs/builds.md.
name: sdcopt
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cmake >=3.25
  - ninja
  - gxx_linux-64 14.*
  - llvmdev 22.1.*
  - zlib
  - zstd
  - libxgboost >=1.7 cpu*
  - nlohmann_json
  - cli11
  # Any toolkit from 12 on will do; this one runs on drivers for 12 and for 13.
  - cuda-version 12.9.*
  - cuda-nvcc
  - cuda-cupti-dev
  - cuda-cuobjdump
  - cuda-nvdisasm
  # For the tests.
  - gmock
  - gtest
  - lit
  - make
  - ccache
  # The compilers and binutils under their usual names.
  - gxx
  - binutils
