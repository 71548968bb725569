/* A write through a view of another shape shows in the base. */
#include <stridescope/core.h>

int main(void)
{
    SS_AUTO struct ss_tensor *base = ss_name(ss_zeros(SS_FLOAT32, SS_DIMS(4, 4)), "base");
    SS_AUTO struct ss_tensor *wide = ss_name(ss_view(base, SS_DIMS(2, 8)), "wide");

    ss_set(wide, SS_DIMS(0, 5), 3.14);

    ss_print(stdout, wide);
    ss_print(stdout, base);
    printf("base[1, 1] = %g\n", ss_get(base, SS_DIMS(1, 1)));

    if (ss_error_code() != SS_OK)
        fprintf(stderr, "%s\n", ss_error_message());
    return ss_error_code() != SS_OK;
}
