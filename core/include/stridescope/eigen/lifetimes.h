/* Notes views and matrices as they are made and destroyed, so that one that dangles is known when it is used. */
#ifndef STRIDESCOPE_EIGEN_LIFETIMES_H
#define STRIDESCOPE_EIGEN_LIFETIMES_H

#include "operands.h"

namespace stridescope_eigen
{

STRIDESCOPE_INLINE uint64_t load(const uint64_t &slot)
{
    return __atomic_load_n(&slot, __ATOMIC_RELAXED);
}

STRIDESCOPE_INLINE void store(uint64_t &slot, uint64_t value)
{
    __atomic_store_n(&slot, value, __ATOMIC_RELAXED);
}

STRIDESCOPE_INLINE uintptr_t stack_pointer()
{
    uintptr_t pointer;
    __asm__("{movq %%rsp, %0|mov %0, rsp}" : "=r"(pointer));
    return pointer;
}

/* The tracer has the last word on both of these. */
STRIDESCOPE_INLINE bool may_be_in_ended_frame(const void *data, uintptr_t stack)
{
    return stack - uintptr_t(data) - 1 < (1 << 20);
}

STRIDESCOPE_INLINE bool may_be_on_stack(const void *data)
{
    return uintptr_t(data) - (stack_pointer() - 256) < (8 << 20);
}

/* How far below its caller a check runs. It is less than a page, so as not to jump over the stack's guard. */
constexpr uintptr_t SKIPPED_BYTES = 3968;

/* ---- Views ---- */

/* The matrix or view that an expression only reinterprets. */
template <typename T> STRIDESCOPE_INLINE const auto &unwrapped(const T &x)
{
    if constexpr (is_wrapper<T>)
        return stridescope_eigen::unwrapped(x.nestedExpression());
    else
        return x;
}

template <typename T> struct parent_type {
    using type = void;
};
template <typename X, int R, int C, bool I> struct parent_type<Eigen::Block<X, R, C, I>> {
    using type = bare<decltype(stridescope_eigen::unwrapped(std::declval<const X &>()))>;
};
template <typename X, int R, int C, int O>
struct parent_type<Eigen::Reshaped<X, R, C, O>> : parent_type<Eigen::Block<X, R, C, false>> {
};
template <typename T> using parent_of = typename parent_type<T>::type;

/*
 * A block of a view is as good as that view, and noting it would make a view that dangles look new. A block of a matrix
 * of fixed size is too cheap to be noted.
 */
template <typename T> constexpr bool is_noted()
{
    if constexpr (is_plain<parent_of<T>>)
        return is_on_heap<parent_of<T>>();
    else
        return std::is_void_v<parent_of<T>>;
}

template <typename T> constexpr bool is_map = false;
template <typename P, int O, typename S> constexpr bool is_map<Eigen::Map<P, O, S>> = true;

/* What begins at an address that was freed is right again, since the address has been allocated anew. */
template <typename View, bool is_dynamic> STRIDESCOPE_INLINE void view_made(const void *data)
{
    if constexpr (is_noted<View>()) {
        if (!is_traced())
            return;
        uint64_t slot = stridescope_eigen_view_slot(uintptr_t(data));
        stridescope_eigen_tables &tables = *tracer->tables;
        if (is_map<View> && is_dynamic && may_be_on_stack(data)) {
            tracer->maps_stack(uintptr_t(data));
        } else if (load(tables.views[slot]) != uintptr_t(data)) {
            store(tables.views[slot], uintptr_t(data));
            store(tables.live_views[slot / 64], load(tables.live_views[slot / 64]) | uint64_t(1) << slot % 64);
        }
    }
}

/* Where the view begins that vouches for this one, if that is suspect; else 0. */
template <typename T> STRIDESCOPE_INLINE uintptr_t suspect_start(const T &x)
{
    if constexpr (is_noted<T>()) {
        uintptr_t start = uintptr_t(x.data());
        return load(tracer->tables->views[stridescope_eigen_view_slot(start)]) == (start | STRIDESCOPE_EIGEN_SUSPECT)
                   ? start
                   : 0;
    } else if constexpr (is_view<parent_of<T>>) {
        return stridescope_eigen::suspect_start(stridescope_eigen::unwrapped(x.nestedExpression()));
    } else {
        return 0;
    }
}

/* ---- Matrices, which expressions hold by reference ---- */

/* An empty member of each matrix, and so at its address. One of fixed size must stay trivial to copy and destroy. */
template <typename Matrix, bool is_on_heap> struct Lifetime {
};

template <typename Matrix> struct Lifetime<Matrix, true> {
    STRIDESCOPE_INLINE Lifetime() noexcept
    {
        if (is_traced())
            store(tracer->tables->objects[stridescope_eigen_slot(uintptr_t(this))], uintptr_t(this));
    }
    STRIDESCOPE_INLINE Lifetime(const Lifetime &) noexcept : Lifetime() {}
    Lifetime &operator=(const Lifetime &) = default;
    STRIDESCOPE_INLINE ~Lifetime()
    {
        if (is_traced())
            tracer->destroys(this, is_optimized ? __builtin_return_address(0) : nullptr);
    }
};

STRIDESCOPE_INLINE void buffer_allocated(const void *data)
{
    if (is_traced())
        store(tracer->tables->buffers[stridescope_eigen_slot(uintptr_t(data))], uintptr_t(data));
}

/* ---- Uses ---- */

/* Whether the tracer has to look at `x`, which has elements in memory. `stack` is its user's stack pointer. */
template <typename T> STRIDESCOPE_INLINE bool may_dangle(const T &x, uintptr_t stack)
{
    const auto &holder = stridescope_eigen::unwrapped(x);
    using Holder = bare<decltype(holder)>;
    if constexpr (is_view<Holder>) {
        return stridescope_eigen::suspect_start(holder) || may_be_in_ended_frame(holder.data(), stack);
    } else if constexpr (is_on_heap<Holder>()) {
        uintptr_t object = uintptr_t(__builtin_addressof(holder));
        return load(tracer->tables->objects[stridescope_eigen_slot(object)]) == (object | STRIDESCOPE_EIGEN_SUSPECT);
    } else {
        return may_be_in_ended_frame(holder.data(), stack);
    }
}

template <typename T> STRIDESCOPE_INLINE bool is_in_skipped_frames(const T &x, uintptr_t stack)
{
    const auto &holder = stridescope_eigen::unwrapped(x);
    if constexpr (is_view<bare<decltype(holder)>>)
        return stack - uintptr_t(holder.data()) - 1 < SKIPPED_BYTES;
    else
        return stack - uintptr_t(__builtin_addressof(holder)) - 1 < SKIPPED_BYTES;
}

/* Reports `x` if it dangles. `expression` holds it, or is null. */
template <typename T> STRIDESCOPE_INLINE bool dangles(unsigned use, const T &x, const void *expression, uintptr_t stack)
{
    if (__builtin_expect(!stridescope_eigen::may_dangle(x, stack), 1))
        return false;
    const auto &holder = stridescope_eigen::unwrapped(x);
    using Holder = bare<decltype(holder)>;
    if constexpr (is_view<Holder>)
        return tracer->uses_view(use, at(matrix_of(x)), stridescope_eigen::suspect_start(holder));
    else if constexpr (is_on_heap<Holder>())
        return tracer->uses_object(use, at(matrix_of(x)), __builtin_addressof(holder), expression);
    else
        return tracer->uses_view(use, at(matrix_of(x)), 0);
}

/* A matrix of fixed size or a block of one, for which even a test of its address would cost too much. */
template <typename T> constexpr bool is_small()
{
    using Holder = bare<decltype(stridescope_eigen::unwrapped(std::declval<const T &>()))>;
    if constexpr (is_plain<Holder>)
        return !is_on_heap<Holder>();
    else if constexpr (std::is_void_v<parent_of<Holder>>)
        return false;
    else
        return is_small<parent_of<Holder>>();
}

} // namespace stridescope_eigen

#endif
