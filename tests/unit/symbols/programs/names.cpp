extern "C" {
#include "probe.h"
}

namespace shapes
{
template <typename T> struct Ring {
    __attribute__((noinline)) static void shift(T by)
    {
        effect = by;
        probe(); /* shapes::Ring<int>::shift(int) calls */
    }
};
} // namespace shapes

void in_cxx()
{
    shapes::Ring<int>::shift(effect); /* in_cxx calls */
    effect = 30;
}
