# Builds the examples in the current folder: make -f PATH/TO/examples/Makefile
HERE := $(dir $(lastword $(MAKEFILE_LIST)))
# The folder of sdcopt.h and sdcopt.f90.
INCLUDE = $(HERE)../runtime/include
VPATH = $(HERE) $(INCLUDE)

NVCC = sdcopt
NVCCFLAGS = -arch=native -O2
FC = gfortran

checkpoint: checkpoint.c libheat.so
	$(CC) $(CFLAGS) -I$(INCLUDE) $< -L. -lheat -Wl,-rpath,'$$ORIGIN' -o $@

checkpoint-fortran: sdcopt.f90 checkpoint.f90 libheat.so
	$(FC) $(FFLAGS) $(filter %.f90,$^) -L. -lheat -Wl,-rpath,'$$ORIGIN' -o $@

# Its PTX is kept for planting the fault.
heat.o: heat.cu heat.h
	mkdir -p kept
	$(NVCC) $(NVCCFLAGS) -Xcompiler -fPIC --keep --keep-dir kept -c $< -o $@

libheat.so: heat.o
	nvcc -shared -nodlink $< $(LDFLAGS) -o $@

faulty/libheat.so: heat.o plant_fault.py
	mkdir -p faulty
	python3 $(HERE)plant_fault.py kept/heat.ptx $< faulty/heat.o
	nvcc -shared -nodlink faulty/heat.o $(LDFLAGS) -o $@

faulty/checkpoint: checkpoint faulty/libheat.so
	cp $< $@

launch-cost patterns: %: %.cu
	$(NVCC) $(NVCCFLAGS) $< $(LDFLAGS) -o $@
