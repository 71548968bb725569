/* Faulty calls of BLAS, LAPACK and GSL, each beside correct ones that look alike. */
#include <cblas.h>
#include <complex.h>
#include <lapacke.h>
#include <math.h>
#include <stdio.h>

enum { N = 8, BIG = 3000 };

#define ROW CblasRowMajor
#define COL CblasColMajor
#define NO CblasNoTrans

void dgemv_(const char *trans, const int *m, const int *n, const double *alpha, const double *a, const int *lda,
            const double *x, const int *incx, const double *beta, double *y, const int *incy, size_t trans_length);

static double a[N * N], b[N * N], v[4 * N], work[64 * N];
static float s[N * N];
static double complex z[N * N];
static int pivots[N];

static void reset(void)
{
    for (int i = 0; i < N * N; i++)
        z[i] = s[i] = (float)(a[i] = b[i] = (i % (N + 1) ? 0 : N) + cos(i / N * (i % N)));
}

static void vectors(void)
{
    cblas_dcopy(N, v, 1, v + 1, 1); // expect: overlap
    cblas_dcopy(N, v, 1, v, -1);    // expect: overlap
    cblas_dcopy(N, v, 1, b, 0);     // expect: selfoverlap
    cblas_dcopy(N, v, 1, v, 1);
    cblas_dcopy(N, v, 0, v, 1);
    cblas_dcopy(N, v, 2, v + 1, 2);
    cblas_dcopy(N, v, -1, v + N, -1);
    cblas_dcopy(0, v, 1, v + 1, 1);
    cblas_saxpy(N, 2, s + 2, 1, s, 1); // expect: overlap
    cblas_saxpy(N, 0, s + 2, 1, s, 1);
    cblas_saxpy(N, 2, s, 1, s, 1);
    cblas_saxpy(N, 2, s, 1, s + N, 0);
    cblas_saxpy(N, 2, s, 1, s, N);
    cblas_zaxpy(N, &(double complex){I}, z, 1, z, 1); // expect: overlap
    cblas_zaxpy(N, &(double complex){2}, z, 1, z, 1);
    cblas_zswap(N, z, 1, z + 3, 1);         // expect: fanout
    cblas_dswap(N, a + 2 * N, 1, a + 5, N); // expect: fanout
    cblas_drot(N, v, 1, v, 1, 0.6, 0.8);    // expect: fanout
    cblas_dswap(N, a + 2 * N, 1, a + 2, N);
    cblas_dcopy(N, (double *)z, 2, (double *)z + 1, 2);
}

static void matrices_and_vectors(void)
{
    const double complex one = 1, zero = 0;
    cblas_dgemv(ROW, NO, N, N, 1, a, N, v, 1, 0, a + 3, N); // expect: overlap
    cblas_dgemv(ROW, NO, N, 3, 1, a, N, v, 1, 0, a + 3, N);
    cblas_dgemv(COL, NO, 2, N, 1, a, N, v, 1, 0, v + 2, 1); // expect: overlap
    cblas_dgemv(COL, CblasTrans, 2, N, 1, a, N, v, 1, 0, v + 2, 1);
    cblas_zgemv(COL, NO, N, N - 1, &one, z, N, z + N * (N - 1), 1, &zero, z + N * (N - 1), 1); // expect: overlap
    cblas_zgemv(COL, NO, N, N - 1, &zero, z, N, z + N * (N - 1), 1, &zero, z + N * (N - 1), 1);
    cblas_dger(COL, N, N, -1, a, 1, v, 1, a, N); // expect: overlap
    cblas_dger(COL, N - 1, N - 1, -1, a + 1, 1, a + N, N, a + N + 1, N);
    const int n = N, step = 1;
    dgemv_("t", &n, &n, &(double){1}, a, &n, v, &step, &(double){0}, v, &step, 1); // expect: overlap
}

static void triangles_and_bands(void)
{
    cblas_dtrmv(COL, CblasLower, NO, CblasUnit, N - 1, a, N, a + 1, 1); // expect: overlap
    cblas_dtrmv(COL, CblasUpper, NO, CblasNonUnit, N, a, N, a, 1);      // expect: overlap
    cblas_dtrmv(COL, CblasUpper, NO, CblasUnit, N, a, N, a, 1);
    cblas_dtrmv(ROW, CblasUpper, NO, CblasUnit, N, a, N, a, 1); // expect: overlap
    cblas_dtrmv(ROW, CblasLower, NO, CblasUnit, N, a, N, a, 1);
    cblas_dsyr(COL, CblasUpper, N - 1, 1, a + 1, 1, a, N);
    cblas_dsyr(COL, CblasLower, N - 1, 1, a + 1, 1, a, N); // expect: overlap
    cblas_dtpmv(COL, CblasUpper, NO, CblasUnit, 2, a, a, 2);
    cblas_dtpmv(COL, CblasUpper, NO, CblasNonUnit, 2, a, a, 2); // expect: overlap
    cblas_dtbmv(COL, CblasLower, NO, CblasUnit, N, 2, a, N, a, N);
    cblas_dtbmv(COL, CblasUpper, NO, CblasUnit, N, 2, a, N, a, N); // expect: overlap
    cblas_dtbmv(COL, CblasUpper, NO, CblasNonUnit, N, 2, a, N, a + 3, N);
    cblas_ssyrk(ROW, CblasLower, NO, 4, 4, -1, s + 4 * N, N, 1, s + 4 * N + 4, N);
    cblas_ssyrk(ROW, CblasLower, NO, 4, 5, -1, s + 4 * N, N, 1, s + 4 * N + 4, N); // expect: overlap
    cblas_dtrsm(COL, CblasLeft, CblasLower, NO, CblasUnit, N, N, 1, b, N, b, N);   // expect: overlap
    cblas_dtrsm(COL, CblasLeft, CblasLower, NO, CblasUnit, 4, 4, 1, b, N, b + 4 * N, N);
}

static void large_triangles(void)
{
    static float big[BIG * BIG];
    LAPACKE_slacpy_work(COL, 'L', BIG - 1, BIG - 1, big + 1, BIG, big + 1, BIG);
    LAPACKE_ssygv_work(COL, 1, 'N', 'U', 1, big, BIG, big + 1, BIG, big + 2, big + 3, 8);
    cblas_strmv(COL, CblasUpper, NO, CblasUnit, BIG, big, BIG, big, BIG + 1);
}

static void lapack(void)
{
    reset();
    LAPACKE_dgesv(COL, N - 1, 1, a, N, pivots, a + N * (N - 1), N);
    reset();
    LAPACKE_dgesv(COL, N, 1, a, N, pivots, a + N * (N - 1), N); // expect: fanout
    reset();
    LAPACKE_dpotrs(COL, 'L', N, N, a, N, a, N); // expect: overlap
    reset();
    LAPACKE_dpotrs(ROW, 'L', N, N, a, N, a, N);
    reset();
    LAPACKE_dgeev(COL, 'N', 'N', N, a, N, v, v, NULL, 1, NULL, 1); // expect: fanout
    reset();
    LAPACKE_dgeev(COL, 'N', 'N', N, a, N, v, v + N, v, 1, v, 1);
    reset();
    LAPACKE_dgesvd(COL, 'O', 'N', N, N, a, N, v, a, N, a, N, v + N);
    reset();
    LAPACKE_dgeqrf_work(COL, N, N, a, N, work, work, -1);
    LAPACKE_dgeqrf_work(COL, N, N, a, N, work, work + N, 8 * N);
    LAPACKE_dgeqrf_work(COL, N, N, a, N, work + 1, work, 8 * N); // expect: fanout
    reset();
    LAPACKE_dsygv(COL, 1, 'N', 'L', N - 1, a + 1, N, a + N, N, v); // expect: fanout
    LAPACKE_dlacpy(COL, 'A', 4, 4, a, N, a + 4, N);
    LAPACKE_dlacpy(COL, 'A', 4, 4, a, N, a + 3, N); // expect: overlap
    LAPACKE_dlacpy(COL, 'A', N, 6, a + 2 * N, N, a, N);
    LAPACKE_dlacpy(COL, 'A', N, 6, a, N, a + 2 * N, N); // expect: overlap
    LAPACKE_dlacpy(COL, 'U', 4, 4, a + N, N, a + N + 4, N);
}

/* The library refuses these, and says so. */
static void refused(void)
{
    cblas_dgemm(COL, NO, NO, N, N, N, 1, b, N, b, N, 0, a, N - 1);
    cblas_dgemm(COL, NO, NO, N, N, -1, 1, a, N, a, N, 0, a, N);
    cblas_dgemv(COL, NO, N, N, 1, a, N, v, 1, 0, v, 0);
}

int main(void)
{
    reset();
    vectors();
    matrices_and_vectors();
    triangles_and_bands();
    large_triangles();
    lapack();
    refused();
    puts("done");
    return 0;
}
