/* An ordinary operation gives its result new storage, so a write to the result leaves the operands alone. */
#include <stridescope/core.h>

int main(void)
{
    SS_AUTO struct ss_tensor *base = ss_name(ss_arange(SS_FLOAT32, 4), "base");
    SS_AUTO struct ss_tensor *sum = ss_name(ss_add(base, base), "sum");

    ss_set(sum, SS_DIMS(0), -1);

    ss_print(stdout, base);
    ss_print(stdout, sum);
    printf("same storage: %s\n", ss_shares_storage(base, sum) ? "yes" : "no");

    if (ss_error_code() != SS_OK)
        fprintf(stderr, "%s\n", ss_error_message());
    return ss_error_code() != SS_OK;
}
