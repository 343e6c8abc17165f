"""Checks the back end of `torch.compile`. `installed.py` runs it, in a Python with PyTorch."""

import warnings

import torch
from torch import nn


def make_network():
    return nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Flatten(2)).eval()


def check(compiled, network, x, warning=None):
    with warnings.catch_warnings(record=True, action="always") as seen:
        result = compiled(x.clone())
    said = [str(each.message) for each in seen if "Relayout" in str(each.message)]
    assert len(said) == bool(warning) and all(warning in text for text in said), said
    torch.testing.assert_close(result, network(x.clone()), rtol=1e-4, atol=1e-4)
    return result


def check_sizes_and_weights():
    first, second, x = make_network(), make_network(), torch.randn(2, 3, 10, 12)
    one, other = (torch.compile(each, backend="relayout", dynamic=True) for each in (first, second))
    with torch.no_grad():
        check(one, first, x)
        check(one, first, torch.randn(5, 3, 17, 9))
        check(other, second, x)
        # PyTorch does not count this as a change.
        first[1].running_mean.data[3] += 1
        check(one, first, x)
        check(other, second, x)


def check_what_stays_with_pytorch():
    x, conv = torch.randn(2, 3, 10, 12), nn.Conv2d(3, 8, 3)
    check(torch.compile(conv, backend="relayout"), conv, x, "need gradients").sum().backward()
    assert conv.weight.grad is not None
    with torch.inference_mode():
        for function, warning in [
            (lambda x: conv(x.relu_()), "changes an argument in place"),
            (lambda x: x + 1, "too few to gain"),
            (lambda x: conv(x).tan(), "unsupported ops"),
        ]:
            check(torch.compile(function, backend="relayout"), function, x, warning)


if __name__ == "__main__":
    torch.manual_seed(0)
    check_sizes_and_weights()
    check_what_stays_with_pytorch()
