/* Routines for ctypes and cffi, and the same as an extension module that takes buffers. */
#include <Python.h>

void halve(double *x, long n);
void halve_strided(double *x, long n, long step);
void halve_heights(double *x, long n);
void halve_rows(double *x, long rows, long columns, long row_step);
double total(const double *x, long n);
double total_strided(const double *x, long n, long step);
void copy(double *to, const double *from, long n);
int is_aligned(const void *address);
struct job {
    double *x;
    long n;
};
void run_job(const struct job *job);
void call_back(const double *x, void (*callback)(void));

void halve(double *x, long n)
{
    halve_strided(x, n, 1);
}

void halve_strided(double *x, long n, long step)
{
    for (long i = 0; i < n; i++)
        x[i * step] /= 2;
}

void halve_heights(double *x, long n)
{
    halve_strided(x, n, 3);
}

void halve_rows(double *x, long rows, long columns, long row_step)
{
    for (long row = 0; row < rows; row++)
        halve(x + row * row_step, columns);
}

double total(const double *x, long n)
{
    return total_strided(x, n, 1);
}

double total_strided(const double *x, long n, long step)
{
    double sum = 0;
    for (long i = 0; i < n; i++)
        sum += x[i * step];
    return sum;
}

void copy(double *to, const double *from, long n)
{
    for (long i = 0; i < n; i++)
        to[i] = from[i];
}

int is_aligned(const void *address)
{
    return (uintptr_t)address % 8 == 0;
}

void run_job(const struct job *job)
{
    halve(job->x, job->n);
}

void call_back(const double *x, void (*callback)(void))
{
    (void)x;
    callback();
}

static PyObject *halve_buffer(PyObject *module, PyObject *array)
{
    Py_buffer buffer;
    if (PyObject_GetBuffer(array, &buffer, PyBUF_STRIDES))
        return NULL;
    halve(buffer.buf, buffer.len / buffer.itemsize);
    PyBuffer_Release(&buffer);
    return Py_NewRef(module);
}

static PyObject *halve_each(PyObject *module, PyObject *arguments, PyObject *keywords)
{
    PyObject *list;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O", (char *[]){"arrays", NULL}, &list))
        return NULL;
    for (Py_ssize_t i = 0; i < PyList_Size(list); i++)
        Py_XDECREF(halve_buffer(module, PyList_GetItem(list, i)));
    PyList_SetSlice(list, 0, PyList_Size(list), NULL);
    return PyErr_Occurred() ? NULL : Py_NewRef(module);
}

static PyObject *halve_and_fail(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
    Py_XDECREF(halve_buffer(module, arguments[count - 1]));
    return PyErr_Format(PyExc_ValueError, "too late");
}

static PyMethodDef methods[] = {
    {"halve", halve_buffer, METH_O},
    {"halve_each", (PyCFunction)halve_each, METH_VARARGS | METH_KEYWORDS},
    {"halve_and_fail", (PyCFunction)halve_and_fail, METH_FASTCALL},
    {0},
};

PyMODINIT_FUNC PyInit_plain(void)
{
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, "plain", NULL, -1, methods};
    return PyModule_Create(&module);
}
