// The macros that stand in for compound literals work from C++, and the functions link.
#include <stridescope/core.h>

int main()
{
    size_t rows = 2;
    SS_AUTO ss_tensor *matrix = ss_full(SS_FLOAT32, SS_DIMS(rows, 3), 0.5);
    SS_AUTO ss_tensor *twice = ss_concat(SS_TENSORS(matrix, matrix), 0);
    SS_AUTO ss_tensor *total = ss_sum(twice, SS_ALL_DIMS);
    return ss_get(total, SS_NO_DIMS) == 6 ? 0 : 1;
}
