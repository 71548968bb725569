/*
 * Faulty: `overlap`. Making room for a new sample, history[:, 1:] = history[:, :-1] overwrites each value before it
 * is read, and smears the first over the row. The fix is to copy from ss_clone(older).
 */
#include <stridescope/core.h>

int main(void)
{
    SS_AUTO struct ss_tensor *history = ss_from_array(SS_FLOAT32, SS_DIMS(2, 4), (float[]){1, 2, 3, 4, 5, 6, 7, 8});
    SS_AUTO struct ss_tensor *older = ss_slice(history, 1, 0, -1, 1);
    SS_AUTO struct ss_tensor *newer = ss_slice(history, 1, 1, SS_END, 1);

    ss_copy(newer, older); // HAZARD

    puts("meant: [[1, 1, 2, 3], [5, 5, 6, 7]]");
    ss_print(stdout, history);

    if (ss_error_code() != SS_OK)
        fprintf(stderr, "%s\n", ss_error_message());
    return ss_error_code() != SS_OK;
}
