/* Eigen includes this inside PlainObjectBase, the base class of Matrix and Array. The member takes no room. */
static constexpr int stridescope_version = STRIDESCOPE_EIGEN_VERSION;

[[no_unique_address]] stridescope_eigen::Lifetime<Derived, (int(Base::MaxSizeAtCompileTime) < 0)> stridescope_lifetime;
