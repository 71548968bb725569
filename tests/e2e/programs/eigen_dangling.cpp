// Views and expressions that outlive their memory, and correct look-alikes. Each fault follows a line marked
// "released".
#include <Eigen/Core>
#include <cstdio>
#include <memory>
#include <thread>
#include <vector>

using namespace Eigen;

#define SCENE __attribute__((noinline)) static void
static volatile double sink;

// From a file that is built without the header, as a library would be.
VectorXd foreign_vector();
Ref<const VectorXd> foreign_view();
double foreign_sum(Ref<const VectorXd> view, Vector2d by_value, size_t sizes);

SCENE block_after_resize()
{
    MatrixXd samples = MatrixXd::Ones(40, 40);
    auto last = samples.col(39);
    samples.resize(4, 4);            // released
    VectorXd kept = last;            // expect: stale
    kept.head(2) = 2 * last.head(2); // expect: stale
    sink = last.sum();               // expect: stale
}

SCENE map_after_growth()
{
    std::vector<double> data(12, 1);
    Map<VectorXd> map(data.data(), 12);
    data.resize(999);                            // released
    VectorXd got = MatrixXd::Ones(12, 12) * map; // expect: stale
}

SCENE fixed_map_after_delete()
{
    auto point = std::make_unique<double[]>(8);
    Map<Vector3d> map(point.get() + 4);
    point.reset();          // released
    Vector3d got = 2 * map; // expect: stale
    sink = got[0];
}

SCENE ref_to_a_temporary()
{
    Ref<const VectorXd> view = VectorXd(VectorXd::Ones(12)); // released
    VectorXd got = view;                                     // expect: stale
}

SCENE block_of_a_returned_matrix()
{
    auto row = MatrixXd(MatrixXd::Ones(5, 5)).row(2); // released
    RowVectorXd got = row;                            // expect: stale
}

__attribute__((noinline)) static auto lazy_sum(const VectorXd &v)
{
    VectorXd local = 2 * v;
    return local + v;
} // released

SCENE expression_of_a_local()
{
    VectorXd v = VectorXd::Ones(12), got(12);
    auto sum = lazy_sum(v);
    got = sum; // expect: stale
}

SCENE expression_of_a_temporary()
{
    VectorXd v = VectorXd::Ones(12);
    auto doubled = (v + v).eval() * 2; // released
    VectorXd other = -v;
    VectorXd got = doubled; // expect: stale
}

__attribute__((noinline)) static Map<VectorXd> local_map()
{
    double taps[12] = {};
    Map<VectorXd> map(taps, 12);
    sink = map.sum();
    return map;
}

SCENE map_of_a_frame()
{
    Map<VectorXd> map = local_map(); // released
    VectorXd got = map;              // expect: stale
}

SCENE reused_addresses()
{
    for (int round = 0; round < 300; round++) {
        std::vector<double> data(12, 1);
        double taps[12] = {};
        MatrixXd m = MatrixXd::Ones(12, 12);
        auto column = m.col(round % 12);
        auto sum = column + Map<VectorXd>(data.data(), 12) + Map<VectorXd>(taps, 12);
        VectorXd total = sum, moved = std::move(total);
        MatrixXd same_buffer = std::move(m);
        moved += column;
        same_buffer.conservativeResize(12, 12);
        same_buffer.setZero(12, 12);
        column = moved;
    }
}

SCENE rebound_views()
{
    std::vector<double> data(12, 1);
    Map<VectorXd> map(data.data(), 12);
    data.resize(999);
    new (&map) Map<VectorXd>(data.data(), 12);
    std::vector<VectorXd> list;
    for (int i = 0; i < 40; i++)
        list.push_back(list.empty() ? VectorXd(map) : VectorXd(list.back() + map));
}

// One slot on the stack holds a matrix that was seen to be made, and then one that was not.
__attribute__((noinline)) static double use_either(bool is_foreign)
{
    VectorXd made = is_foreign ? foreign_vector() : VectorXd(VectorXd::Ones(12)), twice = made + made;
    return twice[0];
}

SCENE beside_a_library()
{
    sink = VectorXd(VectorXd::Ones(77)).head(77).sum();
    sink = foreign_view().sum();
    for (int round = 0; round < 10; round++)
        sink = use_either(round % 2);
    size_t sizes = sizeof(VectorXd) + sizeof(Vector3d) + sizeof(Ref<const VectorXd>) + sizeof(Block<MatrixXd>);
    if (foreign_sum(foreign_vector(), Vector2d(1, 2), sizes) != 15)
        std::puts("the header changed a type");
}

int main()
{
    block_after_resize();
    map_after_growth();
    fixed_map_after_delete();
    ref_to_a_temporary();
    block_of_a_returned_matrix();
    expression_of_a_local();
    expression_of_a_temporary();
    map_of_a_frame();
    rebound_views();
    beside_a_library();
    std::thread other(reused_addresses);
    reused_addresses();
    other.join();
    std::puts("done");
}
