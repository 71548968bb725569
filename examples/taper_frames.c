/*
 * Faulty: `selfoverlap`. Frames of four samples, two apart, share half their samples, so tapering one in place changes
 * its neighbours. The fix is ss_mul(frames, taper), which gives each frame its own memory.
 */
#include <stridescope/core.h>

int main(void)
{
    SS_AUTO struct ss_tensor *signal = ss_full(SS_FLOAT32, SS_DIMS(8), 8);
    SS_AUTO struct ss_tensor *taper = ss_from_array(SS_FLOAT32, SS_DIMS(4), (float[]){0.5F, 1, 1, 0.5F});
    SS_AUTO struct ss_tensor *frames = ss_unfold(signal, 0, 4, 2);

    ss_mul_inplace(frames, taper); // HAZARD

    puts("meant: [4, 8, 8, 4] in every frame");
    ss_print(stdout, frames);

    if (ss_error_code() != SS_OK)
        fprintf(stderr, "%s\n", ss_error_message());
    return ss_error_code() != SS_OK;
}
