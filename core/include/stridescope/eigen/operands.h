/* The tracer, and which of Eigen's expressions are elements in memory. Eigen itself has not been included yet. */
#ifndef STRIDESCOPE_EIGEN_OPERANDS_H
#define STRIDESCOPE_EIGEN_OPERANDS_H

#include "abi.h"

#include <cstddef>
#include <dlfcn.h>
#include <type_traits>

namespace Eigen
{
template <typename Derived> class PlainObjectBase;
template <typename Derived, int Level> class MapBase;
template <typename, int, typename> class Map;
template <typename, int, int, bool> class Block;
template <typename, int, int, int> class Reshaped;
template <typename> class Transpose;
template <typename> class ArrayWrapper;
template <typename> class MatrixWrapper;
template <typename, int> class Diagonal;
} // namespace Eigen

#ifdef __OPTIMIZE__
#define STRIDESCOPE_INLINE __attribute__((always_inline)) inline
#else
#define STRIDESCOPE_INLINE inline
#endif

namespace stridescope_eigen
{

#ifdef __OPTIMIZE__
static constexpr bool is_optimized = true;
#else
static constexpr bool is_optimized = false;
#endif

inline const stridescope_eigen_tracer *find_tracer()
{
    void *found = dlsym(nullptr, "stridescope_eigen_v1");
    if (!found)
        dlerror();
    return found ? reinterpret_cast<const stridescope_eigen_tracer *(*)()>(found)() : nullptr;
}

__attribute__((visibility("hidden"))) inline const stridescope_eigen_tracer *const tracer = find_tracer();

STRIDESCOPE_INLINE bool is_traced()
{
    return __builtin_expect(tracer != nullptr, 0);
}

/* Naming this has the module announce itself when it is loaded, which costs an assignment nothing. */
template <int version>
__attribute__((visibility("hidden"))) inline const bool is_announced = [] {
    const stridescope_eigen_tracer *found = find_tracer();
    return found && (found->announce(version), true);
}();

template <typename T> using bare = std::remove_cv_t<std::remove_reference_t<T>>;

/* A temporary lasts until the call that takes its address returns. */
template <typename T> STRIDESCOPE_INLINE const T *at(const T &temporary)
{
    return __builtin_addressof(temporary);
}

template <typename T, typename = void> constexpr int version_of = 0;
template <typename T>
constexpr int version_of<T, std::void_t<decltype(T::stridescope_version)>> = T::stridescope_version;

/* Matrix and Array own their elements. Block, Map, Ref and Reshaped point at those of another. */
template <typename T> std::true_type derives_from_plain(const Eigen::PlainObjectBase<T> *);
std::false_type derives_from_plain(...);
template <typename T> std::true_type derives_from_view(const Eigen::MapBase<T, 0> *);
std::false_type derives_from_view(...);
template <typename T> constexpr bool is_plain = decltype(derives_from_plain(static_cast<const T *>(nullptr)))::value;
template <typename T> constexpr bool is_view = decltype(derives_from_view(static_cast<const T *>(nullptr)))::value;

template <typename T> constexpr bool is_on_heap()
{
    return int(T::MaxSizeAtCompileTime) < 0;
}

/* These show the elements of their operand in another arrangement. */
template <typename T> struct Wrapper : std::false_type {
};
template <typename X> struct Wrapper<Eigen::Transpose<X>> : std::true_type {
    using inner = bare<X>;
};
template <typename X> struct Wrapper<Eigen::ArrayWrapper<X>> : std::true_type {
    using inner = bare<X>;
};
template <typename X> struct Wrapper<Eigen::MatrixWrapper<X>> : std::true_type {
    using inner = bare<X>;
};
template <typename X, int I> struct Wrapper<Eigen::Diagonal<X, I>> : std::true_type {
    using inner = bare<X>;
};

template <typename T> constexpr bool is_in_memory()
{
    if constexpr (Wrapper<T>::value)
        return is_in_memory<typename Wrapper<T>::inner>();
    else
        return is_plain<T> || is_view<T>;
}

template <typename T> constexpr bool is_wrapper = Wrapper<T>::value &&is_in_memory<T>();

/* The numbers of enum stridescope_kind. */
template <typename S>
constexpr uint8_t kind_of = std::is_same_v<S, bool>       ? 1
                            : std::is_floating_point_v<S> ? 4
                            : std::is_signed_v<S>         ? 2
                            : std::is_unsigned_v<S>       ? 3
                                                          : 0;

template <typename T> constexpr bool is_transpose = false;
template <typename X> constexpr bool is_transpose<Eigen::Transpose<X>> = true;
template <typename T> constexpr bool is_diagonal = false;
template <typename X, int I> constexpr bool is_diagonal<Eigen::Diagonal<X, I>> = true;

using matrix = stridescope_eigen_matrix;

/* Member by member. For a copy of the whole, GCC stores the members and stalls on reading them back in wider pieces. */
STRIDESCOPE_INLINE matrix copy_of(const matrix &m)
{
    return {m.data, m.rows, m.columns, m.row_stride, m.column_stride, m.itemsize, m.kind, m.is_row_major};
}

template <typename T> STRIDESCOPE_INLINE matrix matrix_of(const T &x)
{
    if constexpr (is_wrapper<T>) {
        matrix m = stridescope_eigen::matrix_of(x.nestedExpression());
        if constexpr (is_transpose<T>)
            return {m.data, m.columns, m.rows, m.column_stride, m.row_stride, m.itemsize, m.kind, !m.is_row_major};
        else if constexpr (is_diagonal<T>)
            return {m.data + uintptr_t(x.index() * (x.index() < 0 ? -m.row_stride : m.column_stride)),
                    x.rows(),
                    1,
                    m.row_stride + m.column_stride,
                    0,
                    m.itemsize,
                    m.kind,
                    false};
        else
            return m;
    } else {
        using Scalar = bare<typename T::Scalar>;
        constexpr int64_t size = sizeof(Scalar);
        (void)is_announced<version_of<T>>;
        return {uintptr_t(x.data()),  x.rows(), x.cols(),        x.rowStride() * size,
                x.colStride() * size, size,     kind_of<Scalar>, bool(T::IsRowMajor)};
    }
}

struct span {
    uintptr_t begin, end;
};

/* Of no use for a matrix without elements, which the tracer passes over. */
STRIDESCOPE_INLINE span span_of(const matrix &m)
{
    int64_t down = int64_t(uint64_t(m.rows - 1) * uint64_t(m.row_stride)),
            across = int64_t(uint64_t(m.columns - 1) * uint64_t(m.column_stride));
    return {m.data + uintptr_t(down < 0 ? down : 0) + uintptr_t(across < 0 ? across : 0),
            m.data + uintptr_t(down > 0 ? down : 0) + uintptr_t(across > 0 ? across : 0) + m.itemsize};
}

STRIDESCOPE_INLINE bool spans_meet(const matrix &first, const matrix &second)
{
    span a = span_of(first), b = span_of(second);
    return a.begin < b.end && b.begin < a.end;
}

} // namespace stridescope_eigen

#endif
