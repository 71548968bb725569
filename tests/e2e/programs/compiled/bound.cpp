#include <pybind11/numpy.h>

namespace py = pybind11;

static void negate(py::array values)
{
    auto *data = static_cast<double *>(values.mutable_data());
    for (py::ssize_t i = 0; i < values.size(); i++)
        data[i] = -data[i];
}

/* pybind11 copies a source that is not packed. */
static void add_to(py::array_t<double, py::array::c_style> source, py::array_t<double> out)
{
    for (py::ssize_t i = 0; i < out.size(); i++)
        out.mutable_data()[i] += source.data()[i % source.size()];
}

struct Filter {
};

PYBIND11_MODULE(bound, module)
{
    module.def("add_to", add_to, py::arg("source"), py::arg("out"));
    module.def_submodule("inner").def("negate", negate, py::arg("values"));
    py::class_<Filter>(module, "Filter").def(py::init()).def("apply", [](Filter &, py::array values) {
        negate(values);
    });
}
