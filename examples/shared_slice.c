/* arange(5)[2:] is a new header over the same storage, whose element pointer lies two items further. */
#include <stridescope/core.h>

int main(void)
{
    SS_AUTO struct ss_tensor *base = ss_name(ss_arange(SS_INT64, 5), "base");
    SS_AUTO struct ss_tensor *tail = ss_name(ss_slice(base, 0, 2, SS_END, 1), "tail");

    ss_print(stdout, base);
    ss_print(stdout, tail);
    ss_print_storage(stdout, tail);

    const int64_t *storage_pointer = ss_storage_data(ss_storage_of(tail));
    const int64_t *element_pointer = ss_data(tail);
    printf("same storage: %s\n", ss_shares_storage(base, tail) ? "yes" : "no");
    printf("element pointer - storage pointer: %td items\n", element_pointer - storage_pointer);

    if (ss_error_code() != SS_OK)
        fprintf(stderr, "%s\n", ss_error_message());
    return ss_error_code() != SS_OK;
}
