/* Calls CUDA through its imports, as PyTorch's libraries do. It also takes the place of libc10_cuda.so. */
#include <stddef.h>

int cudaMemcpyAsync(void *to, const void *from, size_t bytes, int direction, void *stream);
int cudaStreamSynchronize(void *stream);

int download(void *to, const void *from, size_t bytes, void *stream)
{
    return cudaMemcpyAsync(to, from, bytes, 2, stream);
}

int finish(void *stream)
{
    return cudaStreamSynchronize(stream);
}
