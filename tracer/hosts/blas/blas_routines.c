/* Levels 1 to 3 of BLAS, and the extensions that most libraries have. routines.h explains the notation. */
#include "tracer/hosts/blas/routines.h"

#define X " x:T* incx"
#define Y " y:T* incy"
#define A " a:T* lda"
#define B " b:T* ldb"
#define C " c:T* ldc"

/* y := alpha op(A) x + beta y */
#define PRODUCT(x_size, y_size) "read x vector(" x_size ") if alpha; write y vector(" y_size "), read if beta"
#define PRODUCT_RUNS "incx & incy & (alpha | !(beta=1))"

#define TRIANGULAR "uplo=UL trans=NTC diag=UN n"
#define HALF_BAND "n, n, uplo=L ? k : 0, uplo=U ? k : 0"
#define SIDE "side=L ? m : n"

#define RANK_K(alpha, b, beta) "uplo=UL trans=NTC n k alpha:" alpha A b " beta:" beta C
#define RANK_K_OPERANDS "read a general(n, k, trans) if alpha; write c triangle(uplo, n, n), read if beta"
#define RANK_2K_OPERANDS "read b general(n, k, trans) if alpha; " RANK_K_OPERANDS
#define RANK_K_RUNS "(alpha & k) | !(beta=1)"

const struct routine blas_routines[MAX_ROUTINES] = {
    /* Level 1 */
    {"[sdcz]axpy", "n alpha:T" X Y, "pair x vector(n); sum y vector(n)", "alpha"},
    {"[sdcz]axpby", "n alpha:T" X " beta:T" Y, "pair x vector(n) if alpha; write y vector(n), read if beta"},
    {"[sdcz]copy", "n" X Y, "copy x vector(n); write y vector(n)"},
    {"[sdcz]swap", "n" X Y, "swap x vector(n); swap y vector(n)"},
    {"[sdcz]scal", "n alpha:T" X, "update x vector(n)", "0 < incx & !(alpha=1)"},
    {"[c]sscal [z]dscal", "n alpha:R" X, "update x vector(n)", "0 < incx & !(alpha=1)"},
    {"[sd]dot d[s]dot [cz]dotu [cz]dotc", "n" X Y, "read x vector(n); read y vector(n)"},
    {"sd[s]dot", "n sb:T" X Y, "read x vector(n); read y vector(n)"},
    {"[sd]nrm2 s[c]nrm2 d[z]nrm2", "n" X, "read x vector(n)"},
    {"[sd]asum s[c]asum d[z]asum", "n" X, "read x vector(n)", "0 < incx"},
    {"i[sdcz]amax", "n" X, "read x vector(n)", "0 < incx & 1 < n"},
    {"[sd]rot [c]srot [z]drot", "n" X Y " c:R s:R", "update x vector(n); update y vector(n)"},
    {"[sd]rotm", "n" X Y " param:T*", "update x vector(n); update y vector(n); read param array(5)", "0 < n"},
    {"[sd]rotg", "a:T* b:T* c:T* s:T*", "update a array(1); update b array(1); write c array(1); write s array(1)"},
    {"[cz]rotg", "a:T* b:T* c:R* s:T*", "update a array(1); read b array(1); write c array(1); write s array(1)"},
    {"[sd]rotmg", "d1:T* d2:T* x1:T* y1:T param:T*",
     "update d1 array(1); update d2 array(1); update x1 array(1); write param array(5)"},

    /* Level 2 */
    {"[sdcz]gemv", "trans=NTC m n alpha:T" A X " beta:T" Y,
     "read a general(m, n) if alpha; " PRODUCT("trans=N ? n : m", "trans=N ? m : n"), "0 < m & 0 < n & " PRODUCT_RUNS},
    {"[sdcz]gbmv", "trans=NTC m n kl ku alpha:T" A X " beta:T" Y,
     "read a band(m, n, kl, ku) if alpha; " PRODUCT("trans=N ? n : m", "trans=N ? m : n"),
     "0 < m & 0 < n & " PRODUCT_RUNS},
    {"[sdcz]symv [cz]hemv", "uplo=UL n alpha:T" A X " beta:T" Y,
     "read a triangle(uplo, n, n) if alpha; " PRODUCT("n", "n"), PRODUCT_RUNS},
    {"[sd]sbmv [cz]hbmv", "uplo=UL n k alpha:T" A X " beta:T" Y,
     "read a band(" HALF_BAND ") if alpha; " PRODUCT("n", "n"), PRODUCT_RUNS},
    {"[sdcz]spmv [cz]hpmv", "uplo=UL n alpha:T ap:T*" X " beta:T" Y,
     "read ap packed(uplo, n) if alpha; " PRODUCT("n", "n"), PRODUCT_RUNS},
    {"[sdcz]trmv [sdcz]trsv", TRIANGULAR A X, "read a triangle(uplo, n, n, diag); update x vector(n)", "incx"},
    {"[sdcz]tbmv [sdcz]tbsv", TRIANGULAR " k" A X, "read a band(" HALF_BAND ", diag); update x vector(n)", "incx"},
    {"[sdcz]tpmv [sdcz]tpsv", TRIANGULAR " ap:T*" X, "read ap packed(uplo, n, diag); update x vector(n)", "incx"},
    {"[sd]ger [cz]geru [cz]gerc", "m n alpha:T" X Y A, "read x vector(m); read y vector(n); update a general(m, n)",
     "m & n & alpha & incx & incy"},
    {"[sdcz]syr", "uplo=UL n alpha:T" X A, "read x vector(n); update a triangle(uplo, n, n)", "alpha & incx"},
    {"[cz]her", "uplo=UL n alpha:R" X A, "read x vector(n); update a triangle(uplo, n, n)", "alpha & incx"},
    {"[sdcz]spr", "uplo=UL n alpha:T" X " ap:T*", "read x vector(n); update ap packed(uplo, n)", "alpha & incx"},
    {"[cz]hpr", "uplo=UL n alpha:R" X " ap:T*", "read x vector(n); update ap packed(uplo, n)", "alpha & incx"},
    {"[sd]syr2 [cz]her2", "uplo=UL n alpha:T" X Y A,
     "read x vector(n); read y vector(n); update a triangle(uplo, n, n)", "alpha & incx & incy"},
    {"[sd]spr2 [cz]hpr2", "uplo=UL n alpha:T" X Y " ap:T*",
     "read x vector(n); read y vector(n); update ap packed(uplo, n)", "alpha & incx & incy"},

    /* Level 3 */
    {"[sdcz]gemm [cz]gemm3m", "transa=NTC transb=NTC m n k alpha:T" A B " beta:T" C,
     "read a general(m, k, transa) if alpha; read b general(k, n, transb) if alpha; "
     "write c general(m, n), read if beta",
     "m & n & (" RANK_K_RUNS ")"},
    {"[sdcz]gemmt [sdcz]gemmtr", "uplo=UL transa=NTC transb=NTC n k alpha:T" A B " beta:T" C,
     "read a general(n, k, transa) if alpha; read b general(k, n, transb) if alpha; "
     "write c triangle(uplo, n, n), read if beta",
     RANK_K_RUNS},
    {"[sdcz]symm [cz]hemm", "side=LR uplo=UL m n alpha:T" A B " beta:T" C,
     "read a triangle(uplo, " SIDE ", " SIDE ") if alpha; read b general(m, n) if alpha; "
     "write c general(m, n), read if beta",
     "m & n & (alpha | !(beta=1))"},
    {"[sdcz]syrk", RANK_K("T", "", "T"), RANK_K_OPERANDS, RANK_K_RUNS},
    {"[cz]herk", RANK_K("R", "", "R"), RANK_K_OPERANDS, RANK_K_RUNS},
    {"[sdcz]syr2k", RANK_K("T", B, "T"), RANK_2K_OPERANDS, RANK_K_RUNS},
    {"[cz]her2k", RANK_K("T", B, "R"), RANK_2K_OPERANDS, RANK_K_RUNS},
    {"[sdcz]trmm [sdcz]trsm", "side=LR uplo=UL transa=NTC diag=UN m n alpha:T" A B,
     "read a triangle(uplo, " SIDE ", " SIDE ", diag) if alpha; write b general(m, n), read if alpha", "m & n"},
};
