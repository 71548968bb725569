/* Sizes, strides and a storage offset are all there is to a view: here, a 2x2 block out of a vector. */
#include <stridescope/core.h>

int main(void)
{
    SS_AUTO struct ss_tensor *base = ss_name(ss_arange(SS_INT32, 9), "base");
    SS_AUTO struct ss_tensor *block = ss_name(ss_as_strided(base, SS_DIMS(2, 2), SS_DIMS(3, 1), 4), "block");

    ss_print(stdout, block);
    ss_print_storage(stdout, block);

    SS_AUTO struct ss_tensor *too_far = ss_as_strided(base, SS_DIMS(2, 2), SS_DIMS(3, 1), 5);
    if (!too_far) {
        printf("one item further: %s\n", ss_error_message());
        ss_error_clear();
    }

    if (ss_error_code() != SS_OK)
        fprintf(stderr, "%s\n", ss_error_message());
    return ss_error_code() != SS_OK;
}
