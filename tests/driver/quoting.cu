// Argument boundaries survive, and so do values given as separate words.
//
// RUN: %{fresh}
// RUN: %{sdcopt} -c %s -o out.o '-DNAME="two words"' '-DLIST=3\,4' \
// RUN:   -Xcompiler '-DA=1,-DB=2 -DC=3' -Xcompiler '"-DQUOTED=1 + 1"' \
// RUN:   -Xcompiler -DSize=1,-D,Plain -Werror all-warnings -diag-suppress 177
// RUN: %{hardened} out.o 1 1
//
// Without -diag-suppress, that -Werror does stop the build.
// RUN: not %{sdcopt} -ptx %s '-DNAME="two words"' '-DLIST=3\,4' \
// RUN:   -DA=1 -DB=2 -DC=3 -DQUOTED=2 -Werror all-warnings 2> err
// RUN: grep 'error #177' err

constexpr int List[] = {LIST};
static_assert(sizeof NAME == sizeof "two words" && List[1] == 4, "");
static_assert(A + B + C == 6 && QUOTED == 2, "");

__global__ void bump(int *Out) {
  int Unused;
  Out[threadIdx.x] += C;
}
