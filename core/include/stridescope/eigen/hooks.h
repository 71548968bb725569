/*
 * Where Eigen calls us. It has no official hook for assignments, so these are overloads of its own functions that are
 * a better match than the originals, do their check, and call the originals.
 */
#ifndef STRIDESCOPE_EIGEN_HOOKS_H
#define STRIDESCOPE_EIGEN_HOOKS_H

#include "expressions.h"

/* A program's own plug-ins win. It then has fewer checks for views or matrices that dangle. */
#ifndef EIGEN_MAPBASE_PLUGIN
#define EIGEN_MAPBASE_PLUGIN <stridescope/eigen/view_members.h>
#endif
#ifndef EIGEN_PLAINOBJECTBASE_PLUGIN
#define EIGEN_PLAINOBJECTBASE_PLUGIN <stridescope/eigen/matrix_members.h>
#endif

/* Since 5.0, EIGEN_WORLD_VERSION is not a part of the version. */
#define STRIDESCOPE_EIGEN_VERSION                                                                            \
    (EIGEN_MAJOR_VERSION < 5 ? EIGEN_WORLD_VERSION * 10000 + EIGEN_MAJOR_VERSION * 100 + EIGEN_MINOR_VERSION \
                             : EIGEN_MAJOR_VERSION * 10000 + EIGEN_MINOR_VERSION * 100)

namespace stridescope_eigen
{

/* For a glance, returns whether the real check is needed. */
template <unsigned op, bool glances, typename D, typename S>
STRIDESCOPE_INLINE bool check_assignment(const D &dst, const S &src, uintptr_t stack)
{
    if constexpr (is_in_memory<D>()) {
        constexpr bool is_turned = ((int(D::RowsAtCompileTime) == 1 && int(S::ColsAtCompileTime) == 1) ||
                                    (int(D::ColsAtCompileTime) == 1 && int(S::RowsAtCompileTime) == 1)) &&
                                   int(D::SizeAtCompileTime) != 1;
        Assignment<is_plain<D>, glances> assignment = {op, stack, stridescope_eigen::matrix_of(dst), false};
        if constexpr (!is_plain<D>)
            if (stridescope_eigen::is_found_dangling(assignment, STRIDESCOPE_EIGEN_WRITTEN, dst, nullptr))
                return true;
        if constexpr (op == STRIDESCOPE_EIGEN_ASSIGN && int(D::SizeAtCompileTime) < 0) {
            /* The destination takes the shape of the source, and keeps its memory if that has the right size. */
            matrix &m = assignment.destination;
            int64_t rows = is_turned ? src.cols() : src.rows(), columns = is_turned ? src.rows() : src.cols();
            if (rows != m.rows || columns != m.columns) {
                if (is_plain<D> &&
                    (!is_on_heap<D>() || uint64_t(rows) * uint64_t(columns) == uint64_t(m.rows * m.columns)))
                    m = {m.data,
                         rows,
                         columns,
                         m.itemsize * (m.is_row_major ? columns : 1),
                         m.itemsize * (m.is_row_major ? 1 : rows),
                         m.itemsize,
                         m.kind,
                         m.is_row_major};
                else
                    assignment.use |= STRIDESCOPE_EIGEN_RESIZES;
            }
        }
        constexpr unsigned way = DURING_WRITES | AT_ROOT | (op == STRIDESCOPE_EIGEN_ASSIGN ? UNCHANGED : 0u);
        if constexpr (is_turned)
            stridescope_eigen::walk<way>(assignment, src, at(step{nullptr, STRIDESCOPE_EIGEN_TRANSPOSE}), nullptr);
        else
            stridescope_eigen::walk<way | NO_STEPS>(assignment, src, nullptr, nullptr);
        return assignment.needs_check;
    } else {
        Assignment<false, glances> assignment = {op, stack, {}, false};
        stridescope_eigen::walk<0>(assignment, src, nullptr, nullptr);
        return assignment.needs_check;
    }
}

template <unsigned op, typename D, typename S>
__attribute__((noinline)) void check_apart(void *dst, void *src, uintptr_t stack)
{
    stridescope_eigen::check_assignment<op, false>(*static_cast<const D *>(dst), *static_cast<const S *>(src), stack);
    /* This frame must outlast the calls. */
    __asm__ volatile("");
}

/*
 * An expression may refer to the frame of a function that has returned, and the program may live on what is left there.
 * So the check runs further down the stack.
 */
__attribute__((noinline, no_sanitize("address"), visibility("hidden"))) inline void
below_ended_frames(void (*check)(void *, void *, uintptr_t), void *dst, void *src)
{
    __attribute__((uninitialized)) char skipped[SKIPPED_BYTES];
    check(dst, src, uintptr_t(__builtin_frame_address(0)));
    __asm__ volatile("" : "=m"(skipped));
}

/* With a pointer to const, GCC would warn of a destination that is not initialized yet. */
template <typename T> STRIDESCOPE_INLINE void *untyped(const T &x)
{
    return const_cast<void *>(static_cast<const void *>(__builtin_addressof(x)));
}

/* An expression whose address is passed on cannot stay in registers, even where the call is not made. Its copy can. */
template <typename T>
constexpr bool is_passed_as_copy =
    is_optimized && !is_plain<T> && std::is_trivially_destructible_v<T> && std::is_copy_constructible_v<T>;

template <typename T> using passed = std::conditional_t<is_passed_as_copy<T>, T, const T &>;

/*
 * Beside a loop of unknown length a call costs little. Assignments of fixed size take a nanosecond, and for most of
 * them the glance compiles to nothing.
 */
template <unsigned op, typename D, typename S>
STRIDESCOPE_INLINE constexpr void before_assignment(const D &dst, const S &src)
{
    if (__builtin_is_constant_evaluated() || !is_traced())
        return;
    if constexpr (is_optimized && int(D::SizeAtCompileTime) >= 0)
        if (__builtin_expect(!stridescope_eigen::check_assignment<op, true>(dst, src, stack_pointer()), 1))
            return;
    below_ended_frames(check_apart<op, D, S>, stridescope_eigen::untyped<D>(passed<D>(dst)),
                       stridescope_eigen::untyped<S>(passed<S>(src)));
}

/* ---- Comma initializers, which write each item before they read the next ---- */

template <typename D, typename S> constexpr bool is_list_item()
{
    if constexpr (is_plain<D> && std::is_class_v<bare<S>>)
        return is_in_memory<bare<S>>();
    else if constexpr (is_plain<D>)
        return std::is_same_v<S, typename D::Scalar &>;
    else
        return false;
}

template <typename D, typename S>
STRIDESCOPE_INLINE void before_list_item(const D &dst, const S &item, int64_t row, int64_t column, int64_t rows_begun)
{
    if (!is_traced())
        return;
    matrix destination = stridescope_eigen::matrix_of(dst), source;
    if constexpr (std::is_class_v<S>)
        source = stridescope_eigen::matrix_of(item);
    else
        source = {uintptr_t(&item), 1, 1, 0, 0, destination.itemsize, destination.kind, false};
    if (source.data - destination.data < uint64_t(dst.size()) * destination.itemsize)
        tracer->list_reads(at(copy_of(destination)), at(copy_of(source)), row, column, rows_begun);
}

} // namespace stridescope_eigen

namespace Eigen
{

template <typename> struct CommaInitializer;

template <typename D, typename S, std::enable_if_t<stridescope_eigen::is_list_item<D, S>(), int> = 0>
STRIDESCOPE_INLINE CommaInitializer<D> operator<<(PlainObjectBase<D> &dst, S &&item)
{
    stridescope_eigen::before_list_item(dst.derived(), item, 0, 0, 0);
    return dst.derived().operator<<(item);
}

template <typename D, typename S, std::enable_if_t<stridescope_eigen::is_list_item<D, S>(), int> = 0>
STRIDESCOPE_INLINE CommaInitializer<D> &operator,(CommaInitializer<D> &list, S &&item)
{
    stridescope_eigen::before_list_item(list.m_xpr, item, list.m_row, list.m_col, list.m_currentBlockRows);
    return list.operator,(item);
}

template <typename D, typename S, std::enable_if_t<stridescope_eigen::is_list_item<D, S>(), int> = 0>
STRIDESCOPE_INLINE CommaInitializer<D> &operator,(CommaInitializer<D> &&list, S &&item)
{
    return Eigen::operator,(list, static_cast<S &&>(item));
}

namespace internal
{

template <typename, typename> struct assign_op;
template <typename, typename> struct add_assign_op;
template <typename, typename> struct sub_assign_op;
template <typename, typename> struct mul_assign_op;
template <typename, typename> struct div_assign_op;

/*
 * This comes after the temporary with which Eigen protects a product, and before it resizes the destination. With three
 * explicit arguments only Eigen's own template matches, which argument-dependent lookup finds later.
 */
#define STRIDESCOPE_HOOK(functor, op)                                                                             \
    template <typename D, typename S, typename A, typename B>                                                     \
    STRIDESCOPE_INLINE constexpr void call_assignment_no_alias(D &dst, const S &src, const functor<A, B> &assign) \
    {                                                                                                             \
        stridescope_eigen::before_assignment<op>(dst, src);                                                       \
        call_assignment_no_alias<D, S, functor<A, B>>(dst, src, assign);                                          \
    }
STRIDESCOPE_HOOK(assign_op, STRIDESCOPE_EIGEN_ASSIGN)
STRIDESCOPE_HOOK(add_assign_op, STRIDESCOPE_EIGEN_ADD)
STRIDESCOPE_HOOK(sub_assign_op, STRIDESCOPE_EIGEN_SUBTRACT)
STRIDESCOPE_HOOK(mul_assign_op, STRIDESCOPE_EIGEN_MULTIPLY)
STRIDESCOPE_HOOK(div_assign_op, STRIDESCOPE_EIGEN_DIVIDE)
#undef STRIDESCOPE_HOOK

/* Matrices ask for their memory with a signed size. */
template <typename T, bool Align> inline T *conditional_aligned_new_auto(std::size_t size);

template <typename T, bool Align> inline T *conditional_aligned_new_auto(std::ptrdiff_t size)
{
    T *data = conditional_aligned_new_auto<T, Align>(std::size_t(size));
    stridescope_eigen::buffer_allocated(data);
    return data;
}

} // namespace internal
} // namespace Eigen

#endif
