/*
 * Faulty: `fanout`. Both outputs are cut from one buffer, but the second starts an element early, so a maximum lands
 * on the last minimum. The fix is to start `high` at 3.
 */
#include <stridescope/core.h>

int main(void)
{
    SS_AUTO struct ss_tensor *readings = ss_from_array(SS_INT32, SS_DIMS(3, 2), (int32_t[]){1, 9, 8, 2, 3, 7});
    SS_AUTO struct ss_tensor *buffer = ss_zeros(SS_INT32, SS_DIMS(6));
    SS_AUTO struct ss_tensor *low = ss_slice(buffer, 0, 0, 3, 1);
    SS_AUTO struct ss_tensor *high = ss_slice(buffer, 0, 2, 5, 1);

    ss_minmax_into(low, high, readings, 1); // HAZARD

    puts("meant: [1, 2, 3] and [9, 8, 7]");
    ss_print(stdout, low);
    ss_print(stdout, high);

    if (ss_error_code() != SS_OK)
        fprintf(stderr, "%s\n", ss_error_message());
    return ss_error_code() != SS_OK;
}
