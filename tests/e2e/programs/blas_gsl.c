/* GSL's own algorithms work on neighbouring views all the time, and must give no finding. */
#include <gsl/gsl_blas.h>
#include <gsl/gsl_eigen.h>
#include <gsl/gsl_linalg.h>
#include <math.h>
#include <stdio.h>

enum { N = 70 };

static gsl_matrix *definite(void)
{
    static double elements[N * N];
    static gsl_matrix_view view;
    for (int i = 0; i < N * N; i++)
        elements[i] = (i % (N + 1) ? 0 : N) + cos(i / N * (i % N));
    view = gsl_matrix_view_array(elements, N, N);
    return &view.matrix;
}

static void algorithms(void)
{
    gsl_matrix *m, *other = gsl_matrix_calloc(N, N), *third = gsl_matrix_calloc(N, N);
    gsl_vector *x = gsl_vector_calloc(N), *y = gsl_vector_calloc(N);
    gsl_permutation *order = gsl_permutation_alloc(N);
    int sign;
    gsl_linalg_LU_decomp(m = definite(), order, &sign);
    gsl_linalg_LU_svx(m, order, x);
    gsl_linalg_LU_invx(m, order);
    gsl_linalg_cholesky_decomp1(m = definite());
    gsl_linalg_cholesky_invert(m);
    gsl_linalg_pcholesky_decomp(m = definite(), order);
    gsl_linalg_pcholesky_invert(m, order, other);
    gsl_linalg_ldlt_decomp(definite());
    gsl_linalg_QR_decomp(m = definite(), x);
    gsl_linalg_QR_unpack(m, x, other, third);
    gsl_linalg_QR_decomp_r(m = definite(), other);
    gsl_linalg_QRPT_decomp(definite(), x, order, &sign, y);
    gsl_linalg_LQ_decomp(definite(), x);
    gsl_linalg_SV_decomp(definite(), other, x, y);
    gsl_linalg_hessenberg_decomp(definite(), x);
    gsl_eigen_symmv(definite(), x, other, gsl_eigen_symmv_alloc(N));
    gsl_eigen_nonsymmv(definite(), gsl_vector_complex_alloc(N), gsl_matrix_complex_alloc(N, N),
                       gsl_eigen_nonsymmv_alloc(N));
}

int main(void)
{
    algorithms();
    gsl_matrix *m = definite();
    gsl_vector_view head = gsl_matrix_subrow(m, 0, 0, 9), tail = gsl_matrix_subrow(m, 0, 1, 9);
    gsl_vector_memcpy(&tail.vector, &head.vector); // expect: overlap
    gsl_matrix_view left = gsl_matrix_submatrix(m, 0, 0, 9, 9), right = gsl_matrix_submatrix(m, 0, 9, 9, 9);
    gsl_blas_dgemm(CblasNoTrans, CblasTrans, 1, &left.matrix, &left.matrix, 0, &right.matrix);
    gsl_blas_dgemm(CblasNoTrans, CblasTrans, 1, &left.matrix, &right.matrix, 0, &right.matrix); // expect: overlap
    puts("done");
    return 0;
}
