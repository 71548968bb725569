// Expressions over frames that have ended. Optimized, they find their values still there, and must when traced too.
#include <Eigen/Core>
#include <cstdio>

using namespace Eigen;

#define APART __attribute__((noinline)) static

template <typename Vector> APART auto lazy_sum(const Vector &v)
{
    Vector local = 2 * v;
    __asm__ volatile("" : "+m"(local));
    return local + v;
}

APART void local_on_the_heap()
{
    VectorXd v = VectorXd::Ones(12), got(12);
    auto sum = lazy_sum(v);
    got = sum; // expect: stale
    std::printf("%g\n", got[11]);
}

APART void local_of_fixed_size()
{
    VectorXd got(3);
    Vector3d v(1, 2, 3);
    auto sum = lazy_sum(v);
    got = sum; // expect: stale
    std::printf("%g\n", got[2]);
}

APART void frame_that_grows()
{
    for (int size = 2; size < 9; size++) {
        Map<VectorXd> map(static_cast<double *>(alloca(size * sizeof(double))), size);
        map.setOnes();
        VectorXd copy = map;
        std::printf("%g\n", copy.sum() + map.sum());
    }
}

int main()
{
    local_on_the_heap();
    local_of_fixed_size();
    frame_that_grows();
    std::puts("done");
}
