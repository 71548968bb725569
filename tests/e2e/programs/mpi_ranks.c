/* Every rank but the first has a hazard. */
#include "scene.h"

#include <mpi.h>

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    SS_AUTO struct ss_tensor *sum = ss_full(SS_FLOAT32, SS_DIMS(4), rank);
    MPI_Allreduce(MPI_IN_PLACE, ss_data(sum), 4, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    printf("%g\n", ss_get(sum, SS_DIMS(0)));
    if (rank > 0)
        hazard();
    return MPI_Finalize();
}
