// libtorch without Python. Each faulty line is marked, and each correct look-alike is not.
#include <ATen/TensorIndexing.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/sum.h>
#include <ATen/ops/zeros.h>
#include <cstdio>
#include <thread>
#include <vector>

#define SCENE __attribute__((noinline)) static void

static float first_buffer[4];
static const at::Tensor made_before_main = at::from_blob(first_buffer, {4});

SCENE shift()
{
    at::Tensor cache = at::arange(48, at::kFloat).view({2, 6, 4});
    for (int step = 0; step < 3; step++)
        cache.slice(1, 1).copy_(cache.slice(1, 0, -1)); // expect: overlap
    cache.slice(1, 1).copy_(cache.slice(1, 0, -1).clone());
}

SCENE windows()
{
    at::Tensor frames = at::ones({12}).unfold(0, 4, 2);
    frames.fill_(2);
    frames.mul_(0.5); // expect: selfoverlap
}

SCENE two_borrowers()
{
    at::Tensor later = at::from_blob(first_buffer + 1, {3});
    later.copy_(made_before_main.slice(0, 0, 3)); // expect: overlap
}

SCENE rows_exchanged()
{
    at::Tensor rows = at::arange(6, at::kFloat).view({3, 2});
    at::Tensor first = rows[0];
    rows[0] = rows[2];
    rows[2] = first; // expect: swap
}

SCENE write_into_a_copy()
{
    at::Tensor scores = at::ones({6});
    at::Tensor mask = scores.gt(0);
    scores.index({mask}) = 0; // expect: lostwrite
    scores.sum();

    at::Tensor one = scores[0].to(at::kDouble);
    one.add_(1);
    std::printf("%g %g\n", one.item<double>(), scores.sum().item<double>());
}

SCENE output_that_grows()
{
    at::Tensor report = at::zeros({4, 3}), column = report.select(1, 0);
    at::sum_out(column, at::ones({4, 3}), {1}, true); // expect: outgrow
}

SCENE saved_for_backward()
{
    at::Tensor weight = at::ones({3}).requires_grad_();
    for (int step = 0; step < 2; step++) {
        weight.mul(weight).sum().backward();
        weight.data().mul_(0.5);
    }
    at::Tensor loss = weight.mul(weight).sum();
    weight.data().mul_(1);
    loss.backward();
    loss = weight.mul(weight).sum();
    weight.data().clamp_(-0.1, 0.1); // expect: saved
    loss.backward();
}

__attribute__((noinline)) static at::Tensor load(bool clones)
{
    std::vector<float> features(100, 1);
    at::Tensor tensor = at::from_blob(features.data(), {100});
    return clones ? tensor.clone() : tensor;
}

SCENE borrowed_memory()
{
    load(true).sum();
    at::Tensor dangling = load(false);
    dangling.sum(); // expect: stale

    auto *owned = new std::vector<float>(100, 1);
    auto release = [owned](void *) { delete owned; };
    at::from_blob(owned->data(), {100}, release, at::kFloat).sum();
}

SCENE threads()
{
    at::Tensor shared = at::zeros({2, 8});
    std::thread first([&] { shared[0].add_(1); }), second([&] { shared[1].add_(1); });
    first.join();
    second.join();
    shared.mul_(2);
}

SCENE refused_call()
{
    for (int step = 0; step < 3; step++) {
        at::Tensor row = at::ones({4});
        try {
            row.slice(0, 1).copy_(row.slice(0, 0, -1));
        } catch (const c10::Error &) {
            std::puts("refused");
        }
    }
}

int main()
{
    shift();
    windows();
    two_borrowers();
    rows_exchanged();
    write_into_a_copy();
    output_that_grows();
    saved_for_backward();
    borrowed_memory();
    threads();
    refused_call();
    std::puts("done");
}
