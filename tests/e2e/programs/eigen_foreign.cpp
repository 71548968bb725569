// A library that is built without stridescope's header.
#include <Eigen/Core>

using namespace Eigen;

__attribute__((visibility("default"))) VectorXd foreign_vector()
{
    return VectorXd::Ones(12);
}

__attribute__((visibility("default"))) double foreign_sum(Ref<const VectorXd> view, Vector2d by_value, size_t sizes)
{
    size_t own_sizes = sizeof(VectorXd) + sizeof(Vector3d) + sizeof(Ref<const VectorXd>) + sizeof(Block<MatrixXd>);
    return sizes == own_sizes ? view.sum() + by_value.sum() : 0;
}

__attribute__((visibility("default"))) Ref<const VectorXd> foreign_view()
{
    static VectorXd kept = VectorXd::Ones(77);
    return kept;
}
