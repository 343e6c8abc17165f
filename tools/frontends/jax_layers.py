"""JAX functions to export. Each takes a convolution's result, with channels last."""

from collections.abc import Callable

import jax
import numpy as np
from jax import Array, lax
from jax import numpy as jnp
from numpy.typing import NDArray

CHANNELS = 8
CHANNELS_LAST = ("NHWC", "HWIO", "NHWC")


def random(*shape: int) -> NDArray[np.float32]:
    return np.random.default_rng(shape).uniform(-0.5, 0.5, shape).astype(np.float32)


def conv(x: Array, size: int = 3, stride: int = 1, groups: int = 1, dilation: int = 1) -> Array:
    return lax.conv_general_dilated(
        x,
        random(size, size, x.shape[-1] // groups, CHANNELS),
        (stride, stride),
        "SAME",
        rhs_dilation=(dilation, dilation),
        dimension_numbers=CHANNELS_LAST,
        feature_group_count=groups,
    )


def pool(x: Array, start: float, combine: Callable[[Array, Array], Array]) -> Array:
    return lax.reduce_window(x, start, combine, (1, 3, 3, 1), (1, 2, 2, 1), "SAME")


def classifier(x: Array) -> Array:
    x = jax.nn.relu(conv(x, groups=2) * random(CHANNELS) + 0.1)
    x = pool(x, -jnp.inf, lax.max)
    return jax.nn.softmax(x.mean((1, 2)) @ random(CHANNELS, 5))


def stacked_blocks(x: Array) -> Array:
    def step(state: Array, kernel: Array) -> tuple[Array, Array]:
        change = lax.conv_general_dilated(state, kernel, (1, 1), "SAME", None, None, CHANNELS_LAST)
        return state + jnp.tanh(change), state.mean((1, 2))

    last, means = lax.scan(step, x, random(3, 1, 1, CHANNELS, CHANNELS))
    return last.mean((1, 2)) + means


LAYERS: dict[str, Callable[[Array], Array]] = {
    "classifier": classifier,
    "stacked_blocks": stacked_blocks,
    "conv_strided": lambda x: conv(x, stride=2),
    "conv_dilated": lambda x: conv(x, dilation=2),
    "conv_depthwise": lambda x: conv(x, groups=CHANNELS),
    "transposed": lambda x: lax.conv_transpose(x, random(4, 4, CHANNELS, 4), (2, 2), "SAME"),
    "average_pool": lambda x: pool(x, 0.0, lax.add) / pool(jnp.ones_like(x), 0.0, lax.add),
    "layer_norm": jax.nn.standardize,
    "activations": lambda x: jnp.concatenate([jax.nn.elu(x), jax.nn.softplus(x)], -1),
    "gelu": lambda x: jax.nn.gelu(x, approximate=False),
    "nearest": lambda x: jax.image.resize(x, (2, 24, 20, CHANNELS), "nearest"),
    "bilinear": lambda x: jax.image.resize(x, (2, 24, 20, CHANNELS), "bilinear"),
    "reflect_pad": lambda x: jnp.pad(x, ((0, 0), (2, 2), (1, 1), (0, 0)), "reflect"),
    "attention": lambda x: jax.nn.dot_product_attention(x, x, x),
    "repeated": lambda x: lax.fori_loop(0, 3, lambda _, state: jnp.tanh(conv(state)), x),
}
