#!/usr/bin/env python3
"""Time plain SAC in JAX on random data, and print the median updates per second as JSON.

An update draws a batch, takes an Adam step for the critics, the actor and the temperature, and moves the
targets. Many updates are compiled into one call, so neither Python nor compilation is in the figure.
Needs jax.
"""

import argparse
import json
import math
import statistics
import time
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

LOG_ROWS = 100_000
UPDATES_PER_CALL = 200
WARM_CALLS, TIMED_CALLS = 2, 5
DISCOUNT, POLYAK, LEARNING_RATE = 0.99, 0.005, 3e-4

Network = list[dict[str, Array]]


class Log(NamedTuple):
    observation: Array
    action: Array
    reward: Array
    following: Array


class Trained(NamedTuple):
    """A tree of weights with Adam's two moments."""

    weights: Any
    mean: Any
    square: Any


class Learner(NamedTuple):
    actor: Trained
    critics: Trained
    log_temperature: Trained
    targets: list[Network]
    step: Array


def trained(weights: Any) -> Trained:
    zeros = jax.tree.map(jnp.zeros_like, weights)
    return Trained(weights, zeros, zeros)


def adam(old: Trained, gradient: Any, step: Array) -> Trained:
    mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, old.mean, gradient)
    square = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, old.square, gradient)
    rate, unbias = LEARNING_RATE / (1 - 0.9**step), 1 / (1 - 0.999**step)
    weights = jax.tree.map(lambda w, m, v: w - rate * m / (jnp.sqrt(unbias * v) + 1e-8), old.weights, mean, square)
    return Trained(weights, mean, square)


def new_network(seed: int, widths: list[int]) -> Network:
    network = []
    for depth, shape in enumerate(pairwise(widths)):
        unit = jax.random.uniform(jax.random.fold_in(jax.random.key(seed), depth), shape, minval=-1)
        network.append({"weight": unit / math.sqrt(shape[0]), "bias": jnp.zeros(shape[1])})
    return network


def forward(network: Network, x: Array) -> Array:
    for depth, layer in enumerate(network):
        x = (jax.nn.relu(x) if depth else x) @ layer["weight"] + layer["bias"]
    return x


def act(actor: Network, observation: Array, noise: Array) -> tuple[Array, Array]:
    """A tanh-Gaussian action and its log-probability."""
    head, size = forward(actor, observation), noise.shape[1]
    log_std = head[:, size:].clip(-20, 2)
    raw = head[:, :size] + noise * jnp.exp(log_std)
    gaussian = -noise * noise / 2 - log_std - math.log(math.tau) / 2
    log_slope = math.log(4) - 2 * jnp.logaddexp(raw, -raw)
    return jnp.tanh(raw), jnp.sum(gaussian - log_slope, axis=1)


def values(critics: list[Network], observation: Array, action: Array) -> Array:
    """One column for each critic. On a CPU, separate products beat a batched one."""
    pair = jnp.hstack([observation, action])
    return jnp.hstack([forward(critic, pair) for critic in critics])


def update(log: Log, old: Learner, draws: tuple[Array, Array]) -> tuple[Learner, None]:
    rows, noise = draws
    batch = Log(*(column[rows] for column in log))
    temperature, step = jnp.exp(old.log_temperature.weights), old.step + 1

    next_action, next_log_prob = act(old.actor.weights, batch.following, noise[0])
    soft_value = values(old.targets, batch.following, next_action).min(axis=1) - temperature * next_log_prob
    target = batch.reward + DISCOUNT * soft_value

    def critic_loss(weights: list[Network]) -> Array:
        return jnp.square(values(weights, batch.observation, batch.action) - target[:, None]).sum() / len(rows)

    critics = adam(old.critics, jax.grad(critic_loss)(old.critics.weights), step)

    def actor_loss(weights: Network) -> tuple[Array, Array]:
        action, log_prob = act(weights, batch.observation, noise[1])
        value = values(critics.weights, batch.observation, action).min(axis=1)
        return jnp.mean(temperature * log_prob - value), -log_prob.mean()

    gradient, entropy = jax.grad(actor_loss, has_aux=True)(old.actor.weights)
    target_entropy = -batch.action.shape[1]
    return Learner(
        actor=adam(old.actor, gradient, step),
        critics=critics,
        log_temperature=adam(old.log_temperature, entropy - target_entropy, step),
        targets=jax.tree.map(lambda slow, fast: slow + POLYAK * (fast - slow), old.targets, critics.weights),
        step=step,
    ), None


@partial(jax.jit, static_argnames="batch")
def train(log: Log, learner: Learner, seed: int, batch: int) -> Learner:
    # Drawing for all updates at once is cheaper than drawing inside the loop.
    for_rows, for_noise = jax.random.split(jax.random.key(seed))
    rows = jax.random.randint(for_rows, (UPDATES_PER_CALL, batch), 0, LOG_ROWS)
    noise = jax.random.normal(for_noise, (UPDATES_PER_CALL, 2, batch, log.action.shape[1]))
    return jax.lax.scan(partial(update, log), learner, (rows, noise))[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for flag, default in {"--observations": 17, "--actions": 6, "--batch": 256, "--critics": 2}.items():
        parser.add_argument(flag, type=int, default=default)
    parser.add_argument("--hidden", default="256,256")
    args = parser.parse_args()

    hidden = list(map(int, args.hidden.split(",")))
    row_shapes = [(args.observations,), (args.actions,), (), (args.observations,)]
    log = Log(*(jax.random.normal(jax.random.key(i), (LOG_ROWS, *shape)) for i, shape in enumerate(row_shapes)))
    actor = new_network(10, [args.observations, *hidden, 2 * args.actions])
    critics = [new_network(11 + i, [args.observations + args.actions, *hidden, 1]) for i in range(args.critics)]
    learner = Learner(trained(actor), trained(critics), trained(jnp.zeros(())), critics, jnp.zeros(()))

    seconds = []
    for call in range(WARM_CALLS + TIMED_CALLS):
        began = time.perf_counter()
        learner = jax.block_until_ready(train(log, learner, call, args.batch))
        seconds.append(time.perf_counter() - began)
    if not all(jnp.isfinite(leaf).all() for leaf in jax.tree.leaves(learner)):
        raise SystemExit("the weights are not finite, so the timing is not that of a real run")
    rate = UPDATES_PER_CALL / statistics.median(seconds[WARM_CALLS:])
    print(json.dumps({"updates_per_second": round(rate, 1), "jax": jax.__version__}))


if __name__ == "__main__":
    main()
