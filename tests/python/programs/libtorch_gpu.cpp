// A backward pass on a GPU, with no Python.
#include <ATen/core/Tensor.h>
#include <torch/csrc/autograd/generated/variable_factories.h>

int main() {
    const at::Tensor weights = torch::ones({1000}, at::device(at::kCUDA).requires_grad(true));  // [weights]
    const at::Tensor loss = weights.mul(weights).sum();
    loss.backward();  // [backward]
}
