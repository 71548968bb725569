/*
 * Walks the source of an assignment down to the operands that are in memory. On the way it notes the steps by which an
 * element of the destination finds the elements that it reads. A kind of expression that is not listed here is skipped.
 */
#ifndef STRIDESCOPE_EIGEN_EXPRESSIONS_H
#define STRIDESCOPE_EIGEN_EXPRESSIONS_H

#include "lifetimes.h"

namespace Eigen
{
template <typename, typename> class CwiseNullaryOp;
template <typename, typename> class CwiseUnaryOp;
template <typename, typename, typename> class CwiseBinaryOp;
template <typename, typename, typename> class IndexedView;
template <typename, typename, int> class Product;
template <typename, typename, int> class PartialReduxExpr;
template <typename, int, int> class Replicate;
template <typename, int> class Reverse;
template <typename, unsigned> class TriangularView;
template <typename, unsigned> class SelfAdjointView;
struct DenseShape;
struct DiagonalShape;
struct SelfAdjointShape;
struct SparseShape;
struct TriangularShape;
namespace internal
{
template <typename> struct evaluator_traits;
template <typename, int, typename> struct nested_eval;
template <typename, typename> struct product_type;
template <typename> struct scalar_conjugate_op;
template <typename> struct scalar_opposite_op;
template <typename, typename> struct scalar_product_op;
} // namespace internal
} // namespace Eigen

namespace stridescope_eigen
{

using step = stridescope_eigen_step;

/* What is known at compile time of the way from the destination to an operand. */
enum way : unsigned {
    DURING_WRITES = 1 << 0, /* otherwise Eigen reads it into a temporary first */
    NO_STEPS = 1 << 1,
    UNCHANGED = 1 << 2,
    AT_ROOT = 1 << 3,
};

/* A glance calls nothing. It only finds out whether the real check is needed. */
template <bool is_plain, bool glances> struct Assignment {
    static constexpr bool destination_is_plain = is_plain, is_glance = glances;
    unsigned use;
    uintptr_t stack; /* the stack pointer of the code that assigns */
    matrix destination;
    mutable bool needs_check;
};

template <typename T> struct Node {
    template <unsigned, typename A> static STRIDESCOPE_INLINE void walk(const A &, const T &, const step *) {}
};

template <unsigned way, typename A, typename T>
STRIDESCOPE_INLINE void check_overlap(const A &assignment, const T &x, const step *last)
{
    const matrix &destination = assignment.destination;
    const matrix source = stridescope_eigen::matrix_of(x);
    bool may_collide;
    if constexpr (A::destination_is_plain && is_plain<bare<decltype(stridescope_eigen::unwrapped(x))>> &&
                  !is_diagonal<T>)
        may_collide = !(way & NO_STEPS && is_plain<T>)&&source.data == destination.data;
    else
        may_collide = spans_meet(destination, source);
    if (way & NO_STEPS && !(assignment.use & STRIDESCOPE_EIGEN_RESIZES))
        may_collide = may_collide && (source.data != destination.data || source.row_stride != destination.row_stride ||
                                      source.column_stride != destination.column_stride);
    if constexpr (A::is_glance)
        assignment.needs_check |= may_collide;
    else if (__builtin_expect(may_collide, 0))
        tracer->spans_meet(assignment.use | (way & UNCHANGED ? STRIDESCOPE_EIGEN_COPIES : 0), at(copy_of(destination)),
                           at(copy_of(source)), last);
}

template <typename A, typename T>
STRIDESCOPE_INLINE bool is_found_dangling(const A &assignment, unsigned use, const T &x, const void *expression)
{
    if constexpr (!A::is_glance)
        return stridescope_eigen::dangles(
            assignment.use | use |
                (stridescope_eigen::is_in_skipped_frames(x, assignment.stack) ? STRIDESCOPE_EIGEN_SKIPPED : 0),
            x, expression, assignment.stack);
    else if constexpr (!is_small<T>())
        assignment.needs_check |= stridescope_eigen::may_dangle(x, assignment.stack);
    return false;
}

template <unsigned way, typename A, typename T>
STRIDESCOPE_INLINE void walk(const A &assignment, const T &x, const step *last, const void *expression)
{
    if constexpr (is_in_memory<T>()) {
        if (stridescope_eigen::is_found_dangling(assignment, 0, x, is_wrapper<T> ? __builtin_addressof(x) : expression))
            return;
        if constexpr ((way & DURING_WRITES) != 0)
            stridescope_eigen::check_overlap<way>(assignment, x, last);
    } else {
        Node<T>::template walk<way>(assignment, x, last);
    }
}

/* Whether Eigen evaluates an operand that it reads `times` times into a temporary. */
template <typename T, int times>
constexpr bool is_evaluated = std::is_same_v<typename Eigen::internal::nested_eval<bare<T>, times, span>::type, span>;

#define STRIDESCOPE_NODE(...)                                                                           \
    struct Node<__VA_ARGS__> {                                                                          \
        template <unsigned way, typename A>                                                             \
        static STRIDESCOPE_INLINE void walk([[maybe_unused]] const A &assignment, const __VA_ARGS__ &x, \
                                            [[maybe_unused]] const step *last)
#define STRIDESCOPE_END }

/* Into an operand, of whose way the bits in `kept` still hold: as it is, or by a further step. */
#define STRIDESCOPE_INTO(operand, kept) \
    stridescope_eigen::walk<way &(kept)>(assignment, x.operand(), last, __builtin_addressof(x))
#define STRIDESCOPE_STEP(operand, kept, ...) \
    stridescope_eigen::walk<way &(kept)>(assignment, x.operand(), at(step{last, __VA_ARGS__}), __builtin_addressof(x))

constexpr unsigned COMPUTED = DURING_WRITES | NO_STEPS, MOVED = DURING_WRITES | UNCHANGED;

/* clang-format off */
template <typename O, typename X> STRIDESCOPE_NODE(Eigen::CwiseUnaryOp<O, X>)
{
    STRIDESCOPE_INTO(nestedExpression, COMPUTED);
} STRIDESCOPE_END;

template <typename O, typename X, typename Y> STRIDESCOPE_NODE(Eigen::CwiseBinaryOp<O, X, Y>)
{
    STRIDESCOPE_INTO(lhs, COMPUTED);
    STRIDESCOPE_INTO(rhs, COMPUTED);
} STRIDESCOPE_END;

template <typename X> STRIDESCOPE_NODE(Eigen::ArrayWrapper<X>)
{
    STRIDESCOPE_INTO(nestedExpression, COMPUTED | MOVED);
} STRIDESCOPE_END;

template <typename X> STRIDESCOPE_NODE(Eigen::MatrixWrapper<X>)
{
    STRIDESCOPE_INTO(nestedExpression, COMPUTED | MOVED);
} STRIDESCOPE_END;

template <typename X> STRIDESCOPE_NODE(Eigen::Transpose<X>)
{
    /* This is also the inverse of a permutation, which has no elements. */
    if constexpr (std::is_same_v<typename Eigen::internal::evaluator_traits<bare<X>>::Shape, Eigen::DenseShape>)
        STRIDESCOPE_STEP(nestedExpression, MOVED, STRIDESCOPE_EIGEN_TRANSPOSE);
} STRIDESCOPE_END;

template <typename X, int R, int C, bool I> STRIDESCOPE_NODE(Eigen::Block<X, R, C, I>)
{
    if constexpr (std::is_same_v<typename Eigen::internal::evaluator_traits<bare<X>>::Shape, Eigen::DenseShape>)
        STRIDESCOPE_STEP(nestedExpression, MOVED, STRIDESCOPE_EIGEN_OFFSET, x.startRow(), x.startCol());
} STRIDESCOPE_END;

template <typename X, int direction> STRIDESCOPE_NODE(Eigen::Reverse<X, direction>)
{
    STRIDESCOPE_STEP(nestedExpression, MOVED, STRIDESCOPE_EIGEN_REVERSE, direction == 1 ? 0 : x.rows(),
                     direction == 0 ? 0 : x.cols());
} STRIDESCOPE_END;

template <typename X, int R, int C> STRIDESCOPE_NODE(Eigen::Replicate<X, R, C>)
{
    STRIDESCOPE_STEP(nestedExpression, (is_evaluated<X, (R < 0 || C < 0 ? -1 : R * C)> ? 0 : MOVED),
                     STRIDESCOPE_EIGEN_REPEAT, x.nestedExpression().rows(), x.nestedExpression().cols());
} STRIDESCOPE_END;

template <typename X, typename O, int direction> STRIDESCOPE_NODE(Eigen::PartialReduxExpr<X, O, direction>)
{
    STRIDESCOPE_STEP(nestedExpression, (is_evaluated<X, 1> ? 0u : DURING_WRITES), STRIDESCOPE_EIGEN_REDUCE,
                     direction == 0 ? x.nestedExpression().rows() : 0, direction == 0 ? 0 : x.nestedExpression().cols());
} STRIDESCOPE_END;

template <typename View> int64_t pick(const void *view, int is_column, int64_t index)
{
    const View &x = *static_cast<const View *>(view);
    return is_column ? int64_t(x.colIndices()[std::ptrdiff_t(index)]) : int64_t(x.rowIndices()[std::ptrdiff_t(index)]);
}

template <typename X, typename R, typename C> STRIDESCOPE_NODE(Eigen::IndexedView<X, R, C>)
{
    STRIDESCOPE_STEP(nestedExpression, MOVED, STRIDESCOPE_EIGEN_PICK, 0, 0, pick<Eigen::IndexedView<X, R, C>>,
                     __builtin_addressof(x));
} STRIDESCOPE_END;

/* Only one triangle is read, and the other may well be the destination. */
template <typename X, unsigned M> STRIDESCOPE_NODE(Eigen::TriangularView<X, M>)
{
    STRIDESCOPE_INTO(nestedExpression, 0);
} STRIDESCOPE_END;

template <typename X, unsigned M> STRIDESCOPE_NODE(Eigen::SelfAdjointView<X, M>)
{
    STRIDESCOPE_INTO(nestedExpression, 0);
} STRIDESCOPE_END;
/* clang-format on */

/* ---- Products ---- */

/* The kernels for large products read through these instead of evaluating them. */
template <typename T> constexpr bool is_read_in_place = is_in_memory<T>();
template <typename X> constexpr bool is_read_in_place<Eigen::Transpose<X>> = is_read_in_place<bare<X>>;
template <typename S, typename X>
constexpr bool is_read_in_place<Eigen::CwiseUnaryOp<Eigen::internal::scalar_conjugate_op<S>, X>> =
    is_read_in_place<bare<X>>;
template <typename S, typename X>
constexpr bool is_read_in_place<Eigen::CwiseUnaryOp<Eigen::internal::scalar_opposite_op<S>, X>> =
    is_read_in_place<bare<X>>;
template <typename T> constexpr bool is_constant = false;
template <typename O, typename P> constexpr bool is_constant<const Eigen::CwiseNullaryOp<O, P>> = true;
template <typename S, typename X, typename Y>
constexpr bool is_read_in_place<Eigen::CwiseBinaryOp<Eigen::internal::scalar_product_op<S, S>, X, Y>> =
    (is_constant<X> && is_read_in_place<bare<Y>>) || (is_constant<Y> && is_read_in_place<bare<X>>);

template <typename T, typename... Shapes>
constexpr bool has_shape = (std::is_same_v<typename Eigen::internal::evaluator_traits<bare<T>>::Shape, Shapes> || ...);

/* The values of Eigen's ProductImplType. */
enum { LAZY_PRODUCT = 1, OUTER_PRODUCT = 5, VECTOR_PRODUCT = 7, MATRIX_PRODUCT = 8 };

/*
 * Whether a kernel that writes straight into the destination reads `Factor` as it goes. Small products come again as
 * lazy ones, and permutations work in place.
 */
template <typename Factor, typename Other, typename L, typename R> constexpr bool is_read_by_kernel()
{
    if constexpr (!has_shape<Factor, Eigen::DenseShape>) {
        return false;
    } else if constexpr (has_shape<Other, Eigen::DenseShape>) {
        constexpr int type = int(Eigen::internal::product_type<L, R>::value);
        return type == OUTER_PRODUCT
                   ? is_in_memory<bare<Factor>>()
                   : (type == VECTOR_PRODUCT || type == MATRIX_PRODUCT) && is_read_in_place<bare<Factor>>;
    } else {
        return has_shape<Other, Eigen::TriangularShape, Eigen::SelfAdjointShape, Eigen::SparseShape> &&
               is_in_memory<bare<Factor>>();
    }
}

/* clang-format off */
template <typename L, typename R, int option> STRIDESCOPE_NODE(Eigen::Product<L, R, option>)
{
    if constexpr (option != LAZY_PRODUCT) {
        /* Anywhere else it has a temporary of its own. */
        constexpr unsigned kept = way & AT_ROOT ? DURING_WRITES : 0u;
        STRIDESCOPE_STEP(lhs, (is_read_by_kernel<L, R, L, R>() ? kept : 0), STRIDESCOPE_EIGEN_ANY);
        STRIDESCOPE_STEP(rhs, (is_read_by_kernel<R, L, L, R>() ? kept : 0), STRIDESCOPE_EIGEN_ANY);
    } else if constexpr (has_shape<L, Eigen::DenseShape> && has_shape<R, Eigen::DenseShape>) {
        STRIDESCOPE_STEP(lhs, (is_evaluated<L, R::ColsAtCompileTime> ? 0u : DURING_WRITES), STRIDESCOPE_EIGEN_REDUCE, 0,
                         x.lhs().cols());
        STRIDESCOPE_STEP(rhs, (is_evaluated<R, L::RowsAtCompileTime> ? 0u : DURING_WRITES), STRIDESCOPE_EIGEN_REDUCE,
                         x.rhs().rows(), 0);
    } else if constexpr (has_shape<L, Eigen::DiagonalShape> && has_shape<R, Eigen::DenseShape>) {
        STRIDESCOPE_INTO(rhs, COMPUTED);
    } else if constexpr (has_shape<L, Eigen::DenseShape> && has_shape<R, Eigen::DiagonalShape>) {
        STRIDESCOPE_INTO(lhs, COMPUTED);
    }
} STRIDESCOPE_END;
/* clang-format on */

#undef STRIDESCOPE_NODE
#undef STRIDESCOPE_END
#undef STRIDESCOPE_INTO
#undef STRIDESCOPE_STEP

} // namespace stridescope_eigen

#endif
