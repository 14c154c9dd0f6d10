// What nvcc gives host code and clang does not, for linting CUDA sources.
#ifndef SDCOPT_SCRIPTS_LINT_H
#define SDCOPT_SCRIPTS_LINT_H

int min(int, int);
int max(int, int);

#endif
