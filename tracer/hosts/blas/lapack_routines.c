/* The common drivers and computational routines of LAPACK. routines.h explains the notation. */
#include "tracer/hosts/blas/routines.h"

#define A " a:T* lda"
#define B " b:T* ldb"
#define C " c:T* ldc"
#define Z " z:T* ldz"
#define AB " ab:T* ldab"
#define IPIV " ipiv:I*"
#define WORK " | work:T* lwork"
#define THREE_WORKS WORK " rwork:R*@c lrwork@c iwork:I* liwork"

#define USES_WORK "; write work array(lwork)"
#define USES_THREE_WORKS USES_WORK "; write rwork array(lrwork); write iwork array(liwork)"
#define SOLVES "; update b general(n, nrhs)"
#define HALF "triangle(uplo, n, n)"
#define HALF_BAND "band(n, n, uplo=L ? kd : 0, uplo=U ? kd : 0)"
#define ORDER "side=L ? m : n"

#define LEAST_SQUARES "update a general(m, n); update b general(max(m, n), nrhs)" USES_WORK
#define EIGENVALUES "update a triangle(jobz=V ? A : uplo, n, n); write w array(n)"
#define EIGENVECTORS "; write z general(n, n) if jobz=V"
#define BOTH_EIGENVECTORS "; write vl general(n, n) if jobvl=V; write vr general(n, n) if jobvr=V"
#define SPECTRUM "; write wr array(n); write wi array(n); write w array(n)"
/* How many eigenvalues lie in an interval is known only afterwards. */
#define SOME "range=A ? n : range=I ? iu - il + 1 : 0"
#define SOME_EIGENVALUES "; write w array(" SOME "); write z general(n, " SOME ") if jobz=V"
#define RANGE " vl:R vu:R il iu abstol:R m:I* w:R*" Z

const struct routine lapack_routines[MAX_ROUTINES] = {
    /* Linear systems */
    {"[sdcz]gesv", "n nrhs" A IPIV B, "update a general(n, n); write ipiv array(n)" SOLVES},
    {"[sdcz]getrf [sdcz]getrf2 [sdcz]getf2", "m n" A IPIV, "update a general(m, n); write ipiv array(min(m, n))"},
    {"[sdcz]getrs", "trans=NTC n nrhs" A IPIV B, "read a general(n, n); read ipiv array(n)" SOLVES, "nrhs"},
    {"[sdcz]getri", "n" A IPIV WORK, "update a general(n, n); read ipiv array(n)" USES_WORK},
    {"[sdcz]gbsv", "n kl ku nrhs" AB IPIV B, "update ab band(n, n, kl, kl + ku); write ipiv array(n)" SOLVES},
    {"[sdcz]gbtrf", "m n kl ku" AB IPIV, "update ab band(m, n, kl, kl + ku); write ipiv array(min(m, n))"},
    {"[sdcz]gbtrs", "trans=NTC n kl ku nrhs" AB IPIV B, "read ab band(n, n, kl, kl + ku); read ipiv array(n)" SOLVES,
     "nrhs"},
    {"[sdcz]gtsv", "n nrhs dl:T* d:T* du:T*" B,
     "update dl array(n - 1); update d array(n); update du array(n - 1)" SOLVES},
    {"[sdcz]gttrf", "n dl:T* d:T* du:T* du2:T*" IPIV,
     "update dl array(n - 1); update d array(n); update du array(n - 1); write du2 array(max(0, n - 2)); "
     "write ipiv array(n)"},
    {"[sdcz]gttrs", "trans=NTC n nrhs dl:T* d:T* du:T* du2:T*" IPIV B,
     "read dl array(n - 1); read d array(n); read du array(n - 1); read du2 array(max(0, n - 2)); "
     "read ipiv array(n)" SOLVES,
     "nrhs"},
    {"[sdcz]posv", "uplo=UL n nrhs" A B, "update a " HALF SOLVES},
    {"[sdcz]potrf [sdcz]potrf2 [sdcz]potf2 [sdcz]potri [sdcz]lauum", "uplo=UL n" A, "update a " HALF},
    {"[sdcz]potrs", "uplo=UL n nrhs" A B, "read a " HALF SOLVES, "nrhs"},
    {"[sdcz]ppsv", "uplo=UL n nrhs ap:T*" B, "update ap packed(uplo, n)" SOLVES},
    {"[sdcz]pptrf [sdcz]pptri", "uplo=UL n ap:T*", "update ap packed(uplo, n)"},
    {"[sdcz]pptrs", "uplo=UL n nrhs ap:T*" B, "read ap packed(uplo, n)" SOLVES, "nrhs"},
    {"[sdcz]pbsv", "uplo=UL n kd nrhs" AB B, "update ab " HALF_BAND SOLVES},
    {"[sdcz]pbtrf", "uplo=UL n kd" AB, "update ab " HALF_BAND},
    {"[sdcz]pbtrs", "uplo=UL n kd nrhs" AB B, "read ab " HALF_BAND SOLVES, "nrhs"},
    {"[sdcz]ptsv", "n nrhs d:R* e:T*" B, "update d array(n); update e array(n - 1)" SOLVES},
    {"[sdcz]pttrf", "n d:R* e:T*", "update d array(n); update e array(n - 1)"},
    {"[sdcz]sysv [cz]hesv", "uplo=UL n nrhs" A IPIV B WORK, "update a " HALF "; write ipiv array(n)" SOLVES USES_WORK},
    {"[sdcz]sytrf [cz]hetrf", "uplo=UL n" A IPIV WORK, "update a " HALF "; write ipiv array(n)" USES_WORK},
    {"[sdcz]sytrs [cz]hetrs", "uplo=UL n nrhs" A IPIV B, "read a " HALF "; read ipiv array(n)" SOLVES, "nrhs"},
    {"[sdcz]sytri [cz]hetri", "uplo=UL n" A IPIV " | work:T*",
     "update a " HALF "; read ipiv array(n); write work array(n)"},
    {"[sdcz]spsv [cz]hpsv", "uplo=UL n nrhs ap:T*" IPIV B, "update ap packed(uplo, n); write ipiv array(n)" SOLVES},
    {"[sdcz]trtrs", "uplo=UL trans=NTC diag=UN n nrhs" A B, "read a triangle(uplo, n, n, diag)" SOLVES, "nrhs"},
    {"[sdcz]tptrs", "uplo=UL trans=NTC diag=UN n nrhs ap:T*" B, "read ap packed(uplo, n, diag)" SOLVES, "nrhs"},
    {"[sdcz]tbtrs", "uplo=UL trans=NTC diag=UN n kd nrhs" AB B,
     "read ab band(n, n, uplo=L ? kd : 0, uplo=U ? kd : 0, diag)" SOLVES, "nrhs"},
    {"[sdcz]trtri", "uplo=UL diag=UN n" A, "update a triangle(uplo, n, n, diag)"},
    {"[sd]pttrs", "n nrhs d:T* e:T*" B, "read d array(n); read e array(n - 1)" SOLVES, "nrhs"},

    /* Least squares and orthogonal factors */
    {"[sdcz]gels", "trans=NTC m n nrhs" A B WORK, LEAST_SQUARES, "nrhs"},
    {"[sdcz]gelsd [sdcz]gelss", "m n nrhs" A B " s:R* rcond:R rank:I*" WORK, LEAST_SQUARES "; write s array(min(m, n))",
     "m & n"},
    {"[sdcz]gelsy", "m n nrhs" A B " jpvt:I* rcond:R rank:I*" WORK, LEAST_SQUARES "; update jpvt array(n)",
     "m & n & nrhs"},
    {"[sdcz]geqrf [sdcz]geqrfp [sdcz]gelqf [sdcz]geqlf [sdcz]gerqf", "m n" A " tau:T*" WORK,
     "update a general(m, n); write tau array(min(m, n))" USES_WORK},
    {"[sdcz]geqp3", "m n" A " jpvt:I* tau:T*" WORK " rwork:R*@c",
     "update a general(m, n); update jpvt array(n); write tau array(min(m, n)); write rwork array(2 * n)" USES_WORK},
    {"[sd]orgqr [cz]ungqr [sd]orglq [cz]unglq [sd]orgql [cz]ungql [sd]orgrq [cz]ungrq", "m n k" A " tau:T*" WORK,
     "update a general(m, n); read tau array(k)" USES_WORK},
    {"[sd]ormqr [cz]unmqr", "side=LR trans=NTC m n k" A " tau:T*" C WORK,
     "read a triangle(L, " ORDER ", k, U); read tau array(k); update c general(m, n)" USES_WORK, "m & n & k"},
    {"[sd]ormlq [cz]unmlq", "side=LR trans=NTC m n k" A " tau:T*" C WORK,
     "read a triangle(U, k, " ORDER ", U); read tau array(k); update c general(m, n)" USES_WORK, "m & n & k"},

    /* Eigenvalues */
    {"[sd]syev [cz]heev", "jobz=NV uplo=UL n" A " w:R*" WORK " rwork:R*@c",
     EIGENVALUES USES_WORK "; write rwork array(3 * n - 2)"},
    {"[sd]syevd [cz]heevd", "jobz=NV uplo=UL n" A " w:R*" THREE_WORKS, EIGENVALUES USES_THREE_WORKS},
    {"[sd]syevr [cz]heevr", "jobz=NV range=AVI uplo=UL n" A RANGE " isuppz:I*" THREE_WORKS,
     "update a " HALF SOME_EIGENVALUES "; write isuppz array(2 * n) if jobz=V & range=A" USES_THREE_WORKS},
    {"[sd]syevx [cz]heevx", "jobz=NV range=AVI uplo=UL n" A RANGE WORK " rwork:R*@c iwork:I*",
     "update a " HALF SOME_EIGENVALUES USES_WORK "; write rwork array(7 * n); write iwork array(5 * n)"},
    {"[sd]sygv [cz]hegv", "itype jobz=NV uplo=UL n" A B " w:R*" WORK " rwork:R*@c",
     EIGENVALUES "; update b " HALF USES_WORK "; write rwork array(3 * n - 2)"},
    {"[sd]sygvd [cz]hegvd", "itype jobz=NV uplo=UL n" A B " w:R*" THREE_WORKS,
     EIGENVALUES "; update b " HALF USES_THREE_WORKS},
    {"[sd]spev [cz]hpev", "jobz=NV uplo=UL n ap:T* w:R*" Z, "update ap packed(uplo, n); write w array(n)" EIGENVECTORS},
    {"[sd]sbev [cz]hbev", "jobz=NV uplo=UL n kd" AB " w:R*" Z,
     "update ab " HALF_BAND "; write w array(n)" EIGENVECTORS},
    {"[sd]sbevd [cz]hbevd", "jobz=NV uplo=UL n kd" AB " w:R*" Z THREE_WORKS,
     "update ab " HALF_BAND "; write w array(n)" EIGENVECTORS USES_THREE_WORKS},
    {"[sd]stev", "jobz=NV n d:T* e:T*" Z, "update d array(n); update e array(n - 1)" EIGENVECTORS},
    {"[sd]sytrd [cz]hetrd", "uplo=UL n" A " d:R* e:R* tau:T*" WORK,
     "update a " HALF "; write d array(n); write e array(n - 1); write tau array(n - 1)" USES_WORK},
    {"[sdcz]geev", "jobvl=NV jobvr=NV n" A " wr:R*@r wi:R*@r w:T*@c vl:T* ldvl vr:T* ldvr" WORK " rwork:R*@c",
     "update a general(n, n)" SPECTRUM BOTH_EIGENVECTORS USES_WORK "; write rwork array(2 * n)"},
    {"[sdcz]gees", "jobvs=NV sort=NS select:I* n" A " sdim:I* wr:R*@r wi:R*@r w:T*@c vs:T* ldvs" WORK " rwork:R*@c",
     "update a general(n, n)" SPECTRUM "; write vs general(n, n) if jobvs=V; write rwork array(n)" USES_WORK},
    {"[sdcz]ggev [sdcz]ggev3",
     "jobvl=NV jobvr=NV n" A B " alphar:R*@r alphai:R*@r alpha:T*@c beta:T* vl:T* ldvl vr:T* ldvr" WORK " rwork:R*@c",
     "update a general(n, n); update b general(n, n); write alphar array(n); write alphai array(n); "
     "write alpha array(n); write beta array(n); write rwork array(8 * n)" BOTH_EIGENVECTORS USES_WORK},
    {"[sdcz]gehrd", "n ilo ihi" A " tau:T*" WORK, "update a general(n, n); write tau array(n - 1)" USES_WORK},
    {"[sd]orghr [cz]unghr", "n ilo ihi" A " tau:T*" WORK, "update a general(n, n); read tau array(n - 1)" USES_WORK},
    {"[sd]sterf", "n d:T* e:T*", "update d array(n); update e array(n - 1)"},
    {"[sdcz]steqr", "compz=NVI n d:R* e:R*" Z,
     "update d array(n); update e array(n - 1); write z general(n, n) if compz=VI, read if compz=V"},

    /* Singular values */
    {"[sdcz]gesvd", "jobu=ASON jobvt=ASON m n" A " s:R* u:T* ldu vt:T* ldvt superb:R*@e" WORK " rwork:R*@c",
     "update a general(m, n); write s array(min(m, n)); write u general(m, jobu=A ? m : min(m, n)) if jobu=AS; "
     "write vt general(jobvt=A ? n : min(m, n), n) if jobvt=AS; write superb array(min(m, n) - 1); "
     "write rwork array(5 * min(m, n))" USES_WORK,
     "m & n"},
    {"[sdcz]gesdd", "jobz=ASON m n" A " s:R* u:T* ldu vt:T* ldvt" WORK " rwork:R*@c iwork:I*",
     "update a general(m, n); write s array(min(m, n)); "
     "write u general(m, jobz=A ? m : min(m, n)) if jobz=AS | (jobz=O & m < n); "
     "write vt general(jobz=A ? n : min(m, n), n) if jobz=AS | (jobz=O & !(m < n)); "
     "write rwork array(5 * min(m, n)); write iwork array(8 * min(m, n))" USES_WORK,
     "m & n"},
    {"[sdcz]gebrd", "m n" A " d:R* e:R* tauq:T* taup:T*" WORK,
     "update a general(m, n); write d array(min(m, n)); write e array(min(m, n) - 1); write tauq array(min(m, n)); "
     "write taup array(min(m, n))" USES_WORK},

    /* Whole matrices */
    {"[sdcz]lacpy", "uplo= m n" A B, "shift a triangle(uplo, m, n); write b triangle(uplo, m, n)"},
    {"[sdcz]laset", "uplo= m n alpha:T beta:T" A, "write a triangle(uplo, m, n)"},
    {"[sdcz]lange", "norm= m n" A, "read a general(m, n)"},
};
