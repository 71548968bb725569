// Assignments whose source is their destination. Each is also run through a temporary, and must then give another
// result exactly if a finding is expected.
#ifndef NDEBUG // Eigen's own check for transposes would end the program
#define eigen_assert(condition) ((void)(condition))
#endif
#include <Eigen/Core>
#include <algorithm>
#include <cstdio>
#include <vector>

using namespace Eigen;

static MatrixXd a, b;
static VectorXd v;
static Matrix3d small;
static Matrix<double, Dynamic, Dynamic, RowMajor> rows;

static void reset()
{
    std::srand(1);
    a = MatrixXd::Random(12, 12), b = MatrixXd::Random(12, 12), v = VectorXd::Random(12);
    small = a.topLeftCorner<3, 3>(), rows = b;
}

static std::vector<double> state()
{
    std::vector<double> all;
    auto add = [&](const auto &m) { all.insert(all.end(), m.data(), m.data() + m.size()); };
    add(a), add(v), add(small), add(rows);
    return all;
}

static void compare(int line, const std::vector<double> &right)
{
    std::vector<double> actual = state();
    bool is_right = actual.size() == right.size();
    for (size_t i = 0; is_right && i < right.size(); i++)
        is_right = std::abs(actual[i] - right[i]) < 1e-9;
    if (!is_right)
        std::printf("wrong %d\n", line);
}

#define TWIN(right, ...)             \
    [&] {                            \
        reset();                     \
        right;                       \
        auto expected = state();     \
        reset();                     \
        __VA_ARGS__;                 \
        compare(__LINE__, expected); \
    }()
#define CASE(destination, op, ...) TWIN(MatrixXd copy = __VA_ARGS__; destination op copy, destination op __VA_ARGS__)
#define VECTOR_CASE(destination, op, ...) \
    TWIN(VectorXd copy = __VA_ARGS__; destination op copy, destination op __VA_ARGS__)

__attribute__((noinline)) static void apply(Ref<VectorXd> out, const MatrixXd &m, const Ref<const VectorXd> &in)
{
    out.noalias() = m * in; // expect: overlap
}

// clang-format off
static void shifts()
{
    CASE(a.bottomRightCorner(11, 11), =, a.topLeftCorner(11, 11)); // expect: overlap
    CASE(a.topLeftCorner(11, 11), =, a.bottomRightCorner(11, 11));
    CASE(a.topRightCorner(11, 11), =, a.bottomLeftCorner(11, 11)); // expect: overlap
    CASE(rows.topRightCorner(11, 11), =, rows.bottomLeftCorner(11, 11));
    CASE(v.head(11), =, v.tail(11));
    CASE(v.tail(11), =, v.head(11)); // expect: overlap
    CASE(v.tail(11), -=, v.head(11)); // expect: overlap
    CASE(v.head(11), =, v.tail(11) - v.head(11));
    CASE(v.segment(1, 10), =, (v.head(10) + v.tail(10)) / 2); // expect: overlap
    CASE(a.row(3), +=, 2 * a.row(1));
    CASE(a.topRows(6), =, a.bottomRows(6));
    CASE(a.col(0), =, a.row(0).transpose());
    CASE(a.col(1), =, a.row(0).transpose()); // expect: overlap
    VECTOR_CASE(a.row(5), =, a.col(2)); // expect: overlap
    CASE(a.diagonal(), =, a.col(0));
    CASE(a.diagonal(1), =, a.diagonal(-1));
}

static void rearrangements()
{
    CASE(a, =, 0.5 * (a + a.transpose())); // expect: overlap
    CASE(a, =, b + a.transpose()); // expect: overlap
    CASE(small, -=, small.transpose()); // expect: overlap
    CASE(v, =, v.reverse()); // expect: overlap
    CASE(a, =, a.rowwise().reverse()); // expect: overlap
    CASE(a.topRows(6), =, a.colwise().reverse().topRows(6));
    CASE(a, =, (a.array() * b.array().abs()).matrix() - a);
    CASE(a, =, a.reshaped(6, 24));
    CASE(a, =, a.reshaped<RowMajor>(12, 12).eval());
    TWIN(a = a.transpose().eval(), a.transposeInPlace());
    TWIN(a = a.reverse().eval(), a.reverseInPlace());
    CASE(a, =, v.asDiagonal() * a);
    CASE(a, =, a.transpose() * v.asDiagonal()); // expect: overlap
    CASE(a, =, a.transpose()); // expect: overlap
}

static void indices()
{
    static const std::vector<int> order = {1, 2, 0, 3, 4, 5, 6, 7, 8, 9, 11, 10}, kept = {0, 2, 3, 7};
    static const std::vector<int> repeats = {0, 0, 2, 2}, late = {11, 9};
    // Without noalias(), Eigen 5 gives an indexed view a temporary.
    CASE(a.noalias(), =, a(order, indexing::all)); // expect: overlap
    CASE(v.head(4), =, v(kept));
    CASE(v.head(4), =, v(repeats));
    CASE(v.head(2), =, v(late));
    CASE(v.head(4).noalias(), +=, v(repeats)); // expect: overlap
    CASE(a.leftCols(4), =, a(indexing::all, kept));
}

static void broadcasts()
{
    VECTOR_CASE(a.colwise(), -=, a.col(0)); // expect: overlap
    VECTOR_CASE(a.colwise(), -=, a.col(11));
    VECTOR_CASE(a.colwise(), =, a.col(3));
    VECTOR_CASE(a.colwise(), -=, a.rowwise().mean());
    CASE(a.col(0), =, a.rowwise().sum());
    CASE(a.row(11), =, a.colwise().sum());
    CASE(a.col(11), =, a.colwise().sum().transpose()); // expect: overlap
    CASE(a.col(0), =, a.colwise().sum().transpose().reverse()); // expect: overlap
}

static void products()
{
    CASE(a, =, a * a);
    CASE(a, =, b + a * b);
    CASE(a, +=, (a * b).cwiseAbs());
    CASE(a.noalias(), =, a * b); // expect: overlap
    CASE(a.noalias(), =, b + a * b); // expect: overlap
    CASE(a.noalias(), =, a + b * b);
    VECTOR_CASE(v.noalias(), =, 2 * a * v); // expect: overlap
    VECTOR_CASE(v.noalias(), =, (a + b) * v); // expect: overlap
    VECTOR_CASE(v.noalias(), =, a.triangularView<Lower>() * v); // expect: overlap
    VECTOR_CASE(v.noalias(), =, a.selfadjointView<Lower>() * v); // expect: overlap
    CASE(a.bottomRightCorner(11, 11).noalias(), -=, a.col(0).tail(11) * a.row(0).tail(11));
    CASE(a.noalias(), -=, a.col(0) * b.row(0)); // expect: overlap
    CASE(a.topRows(6).noalias(), =, a.bottomRows(6) * b);
    CASE(a, =, a.lazyProduct(b)); // expect: overlap
    TWIN(small = small * small, small.noalias() = small * small); // expect: overlap
    TWIN(small.col(0) = small * Vector3d(1, 2, 3), small.col(0).noalias() = small * Vector3d(1, 2, 3));
    TWIN(v = a * v, apply(v, a, v)); // wrong in apply()
    PermutationMatrix<Dynamic> turn(12);
    turn.setIdentity(), turn.applyTranspositionOnTheRight(0, 5), turn.applyTranspositionOnTheRight(5, 7);
    CASE(a, =, turn * a);
    CASE(a.noalias(), =, a * turn.transpose());
}

static void lists()
{
    TWIN(std::rotate(v.data(), v.data() + 8, v.data() + 12), v << v.tail(4), v.head(8)); // expect: overlap
    TWIN(small.col(0).swap(small.col(1)), small << small.col(1), small.col(0), small.col(2)); // expect: overlap
    TWIN(std::swap(v(0), v(1)), v << v(1), v(0), v.tail(10)); // expect: overlap
    TWIN(v.tail(4) = b.col(0).head(4), v << v.head(8), b.col(0).head(4));
    TWIN(v.head(11) = v.tail(11).eval(); v(11) = 7, v << v.tail(11), 7);
    TWIN(small = b.topLeftCorner(3, 3); small.col(2) = small.col(0), small << b.topLeftCorner(3, 2), small.col(0));
}

// These read freed memory, whose contents may happen to be right.
static void resizes()
{
    reset(), v = v.head(5); // expect: overlap
    reset(), a = a.topRows(3); // expect: overlap
    reset(), v = v.head(5).eval();
    reset(), a = a * b.leftCols(3);
    reset(), v = (a * v).head(5);
    reset(), a = v, a = 2 * a.transpose().eval();
    reset(), v.conservativeResize(20);
}
// clang-format on

int main()
{
    shifts();
    rearrangements();
    indices();
    broadcasts();
    products();
    lists();
    resizes();
    std::puts("done");
}
