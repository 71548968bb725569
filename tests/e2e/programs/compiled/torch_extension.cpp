/* Kernels that use data_ptr<float>(), as functions of an extension module and as operators. */
#include <ATen/core/Tensor.h>
#include <torch/csrc/utils/pybind.h>
#include <torch/library.h>

static void shift(const at::Tensor &source, const at::Tensor &out)
{
    for (int64_t i = 0; i < out.numel(); i++)
        out.data_ptr<float>()[i] = 2 * source.data_ptr<float>()[i];
}

static void shift_a_copy(const at::Tensor &source, const at::Tensor &out)
{
    shift(source.contiguous(), out);
}

PYBIND11_MODULE(torch_extension, module)
{
    module.def("shift", shift, pybind11::arg("source"), pybind11::arg("out"));
    module.def("shift_a_copy", shift_a_copy);
}

TORCH_LIBRARY(demo, library)
{
    library.def("shift(Tensor source, Tensor(a!) out) -> ()", shift);
    library.def("misdeclared(Tensor source, Tensor out) -> ()", shift);
    library.def("inferred", shift);
}
