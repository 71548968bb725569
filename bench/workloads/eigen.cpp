// Correct Eigen code of four kinds. Prints the name of each, and its least CPU time in nanoseconds for one step.
#include <Eigen/Geometry>

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <vector>

using namespace Eigen;

static double cpu_nanoseconds()
{
    timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

template <typename Step> __attribute__((noinline)) static void measure(const char *name, int steps, Step step)
{
    double least = 1e18;
    for (int round = 0; round < 50; round++) {
        double start = cpu_nanoseconds();
        for (int i = 0; i < steps; i++) {
            step(i);
            __asm__ volatile("" ::: "memory");
        }
        least = std::min(least, cpu_nanoseconds() - start);
    }
    std::printf("%s %f\n", name, least / steps);
}

int main()
{
    std::vector<Vector3d> positions(256, Vector3d::Ones()), velocities = positions;
    const Matrix3d turn = Matrix3d::Identity() / 2;
    measure("particles", 50000, [&](int i) {
        Vector3d &position = positions[i % 256], &velocity = velocities[i % 256];
        Vector3d force = turn * position.cross(velocity) - position;
        velocity += 1e-6 * force;
        position += 1e-6 * velocity;
    });

    MatrixXd covariance = MatrixXd::Identity(12, 12), transition = covariance / 2, noise = covariance;
    VectorXd state = VectorXd::Ones(12), input = state;
    measure("kalman", 500, [&](int) {
        state = transition * state + input;
        covariance = transition * covariance * transition.transpose() + noise;
        covariance = (0.5 * (covariance + covariance.transpose())).eval();
    });

    MatrixXd grid = MatrixXd::Ones(256, 256), next = grid;
    measure("stencil", 10, [&](int) {
        next.block(1, 1, 254, 254) = (grid.block(0, 1, 254, 254) + grid.block(2, 1, 254, 254) +
                                      grid.block(1, 0, 254, 254) + grid.block(1, 2, 254, 254)) /
                                     4;
        grid.swap(next);
    });

    MatrixXd system = MatrixXd::Ones(64, 64);
    measure("row-operations", 10000, [&](int i) { system.row(1 + i % 63) -= 1e-9 * system.row(0); });
}
