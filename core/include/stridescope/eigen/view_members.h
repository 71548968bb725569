/* Eigen includes this inside MapBase, the base class of Block, Map and Ref. It adds no data. */
static constexpr int stridescope_version = STRIDESCOPE_EIGEN_VERSION;

/* Every constructor ends by calling this, and prefers it to Eigen's own, which is const. */
template <typename T> STRIDESCOPE_INLINE void checkSanity()
{
    static_cast<const MapBase *>(this)->template checkSanity<T>();
    stridescope_eigen::view_made<T, (int(SizeAtCompileTime) < 0)>(m_data);
}

/* Behind sum(), mean(), prod(), minCoeff() and maxCoeff(). */
template <typename Function> STRIDESCOPE_INLINE Scalar redux(const Function &function) const
{
    if constexpr (!stridescope_eigen::is_small<Derived>())
        if (stridescope_eigen::is_traced())
            stridescope_eigen::dangles(STRIDESCOPE_EIGEN_REDUCTION, derived(), nullptr,
                                       stridescope_eigen::stack_pointer());
    return Base::redux(function);
}
