/*
 * Lets `stridescope run` check a program that uses Eigen 3.4 or 5. Give it to the compiler for every file:
 *
 *     c++ -std=c++17 -g -include stridescope/eigen.h ...
 *
 * There is nothing to link, and no type changes its size or how it is passed. It includes nothing of Eigen, so a file's
 * own EIGEN_ macros still apply. In C, before C++17, in CUDA and on other platforms it does nothing.
 */
#ifndef STRIDESCOPE_EIGEN_H
#define STRIDESCOPE_EIGEN_H

#if defined(__cplusplus) && __cplusplus >= 201703L && defined(__linux__) && defined(__x86_64__) && \
    !defined(__CUDACC__) && !defined(__HIPCC__)
#pragma GCC system_header
#include <stridescope/eigen/hooks.h>
#endif

#endif
