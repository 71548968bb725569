/* The whole tensor library. Start reading at <stridescope/tensor.h>, and link with `pkg-config --libs stridescope`. */
#ifndef STRIDESCOPE_CORE_H
#define STRIDESCOPE_CORE_H

#include <stridescope/aliasing.h>
#include <stridescope/compare.h>
#include <stridescope/dlpack.h>
#include <stridescope/operations.h>
#include <stridescope/print.h>
#include <stridescope/unary.h>
#include <stridescope/views.h>

#endif
