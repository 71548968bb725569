// libs: -lopenblas
/* Gaussian elimination of small matrices, in calls of a few elements each. */
#include <cblas.h>

enum { N = 12 };

int main(void)
{
    static double a[N * N];
    for (int round = 0; round < 600000; round++) {
        for (int i = 0; i < N * N; i++)
            a[i] = i % (N + 1) ? 1 : N;
        for (int k = 0; k < N - 1; k++) {
            double *pivot = a + k * (N + 1);
            cblas_dscal(N - k - 1, 1 / *pivot, pivot + 1, 1);
            cblas_dger(CblasColMajor, N - k - 1, N - k - 1, -1, pivot + 1, 1, pivot + N, N, pivot + N + 1, N);
        }
    }
    return 0;
}
