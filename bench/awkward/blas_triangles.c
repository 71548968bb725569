// libs: -llapacke -lopenblas
/* A triangle and a vector that interleave in one large matrix, and columns that shift to the left. */
#include <cblas.h>
#include <lapacke.h>

enum { N = 400 };

int main(void)
{
    static double a[N * N];
    for (int round = 0; round < 20 * N; round++) {
        cblas_dtrmv(CblasColMajor, CblasUpper, CblasNoTrans, CblasUnit, N - 1, a, N, a + 1, 1);
        LAPACKE_dlacpy_work(LAPACK_COL_MAJOR, 'A', N, 100, a + N, N, a, N);
    }
    return 0;
}
