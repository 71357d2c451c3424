"""Networks, optimisers and bookkeeping for the float64 reference, all from PyTorch's own parts."""

import copy
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

OBSERVATIONS, ACTIONS, BATCH = 5, 2, 12
ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh, "elu": nn.ELU}
Settings = dict[str, Any]


def storable(x: Tensor) -> Tensor:
    """Round an input to float32, so that both sides start from the same numbers."""
    return x.float().double()


@dataclass
class Batch:
    observation: Tensor
    action: Tensor
    reward: Tensor
    discount: Tensor
    next_observation: Tensor
    next_action: Tensor
    has_next_action: Tensor
    opening: Tensor


def random_batch() -> Batch:
    def actions() -> Tensor:
        return (torch.rand(BATCH, ACTIONS) * 2.3 - 1.15).clamp(-1, 1)  # some lie on a bound

    def flags() -> Tensor:
        return (torch.rand(BATCH, 1) > 0.25).double()

    states = torch.randn(2, BATCH, OBSERVATIONS)
    columns = [states[0], actions(), torch.randn(BATCH, 1), 0.99 * flags(), states[1], actions(), flags()]
    opening = torch.arange(BATCH)[:, None] % 3 == 0
    return Batch(*map(storable, [*columns, opening]))


class Learner:
    """Names everything as a checkpoint does, and records each update's noise and metrics."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.parameters: dict[str, Tensor] = {}
        self.noise: dict[str, Tensor] = {}
        self.metrics: dict[str, Tensor] = {}
        self.gradients: dict[str, Tensor] = {}
        self.averaged: nn.Sequential | None = None

    def update(self, step: int, b: Batch) -> None:
        raise NotImplementedError

    def mlp(self, name: str, inputs: int, outputs: int, layer_norm: bool = False) -> nn.Sequential:
        layers: list[nn.Module] = []
        for width in self.settings["hidden"]:
            norm = nn.LayerNorm(width, elementwise_affine=False) if layer_norm else nn.Identity()
            layers += [nn.Linear(inputs, width), norm, ACTIVATIONS[self.settings["activation"]]()]
            inputs = width
        network = nn.Sequential(*layers, nn.Linear(inputs, outputs))
        for parameter in network.parameters():
            parameter.data = storable(2 * parameter.data)
        return self.register(name, network)

    def register(self, name: str, network: nn.Sequential) -> nn.Sequential:
        for i, layer in enumerate(m for m in network if isinstance(m, nn.Linear)):
            self.parameters |= {f"{name}.{i}.weight": layer.weight, f"{name}.{i}.bias": layer.bias}
        return network

    def new_actor(self, outputs: int) -> nn.Sequential:
        actor = self.mlp("actor", OBSERVATIONS, outputs)
        if self.settings["actor_averaging"] < 1:
            self.averaged = self.register("averaged_actor", copy.deepcopy(actor))
        return actor

    def new_critics(self, name: str) -> nn.ModuleList:
        size, norm = OBSERVATIONS + ACTIONS, self.settings["critic_layer_norm"]
        return nn.ModuleList(self.mlp(f"{name}{i}", size, 1, norm) for i in range(self.settings["critics"]))

    def scalar(self, name: str, value: float) -> Tensor:
        self.parameters[name] = storable(torch.tensor(value)).requires_grad_()
        return self.parameters[name]

    def normal(self, stream: str, *shape: int) -> Tensor:
        self.noise[stream] = storable(torch.randn(*shape))
        return self.noise[stream]

    def descend(self, optimizer: torch.optim.Optimizer, loss: Tensor, clip: bool = True) -> None:
        parameters = optimizer.param_groups[0]["params"]
        for parameter, gradient in zip(parameters, torch.autograd.grad(loss, parameters), strict=True):
            parameter.grad = gradient.clone()
        if clip and self.settings["gradient_clip"]:
            nn.utils.clip_grad_norm_(parameters, self.settings["gradient_clip"])
        for name, parameter in self.parameters.items():
            if parameter.grad is not None:
                self.gradients.setdefault(name, parameter.grad.clone())
        optimizer.step()

    def step_actor(self, actor: nn.Module, optimizer: torch.optim.Optimizer, loss: Tensor) -> None:
        self.metrics["actor_loss"] = loss
        self.descend(optimizer, loss)
        if self.averaged is not None:
            follow(self.averaged, actor, self.settings["actor_averaging"])

    def bellman_error(self, b: Batch, q: Tensor, next_value: Tensor) -> Tensor:
        target = (b.reward + b.discount * next_value).detach()
        loss = torch.stack([nn.functional.mse_loss(column, target[:, 0]) for column in q.T]).sum()
        self.metrics |= {"critic_loss": loss, "q": q.mean()}
        return loss


class Dual:
    """A positive weight whose logarithm Adam raises while a constraint is broken."""

    def __init__(self, learner: Learner, name: str, value: float, rate: float) -> None:
        self.learner, self.log = learner, learner.scalar(f"log_{name}", math.log(value))
        self.optimizer = torch.optim.Adam([self.log], rate)

    def weight(self) -> Tensor:
        return self.log.detach().exp()

    def raise_while(self, excess: Tensor) -> None:
        self.learner.descend(self.optimizer, -self.log * excess.detach(), clip=False)


def q_values(critics: Iterable[nn.Module], observation: Tensor, action: Tensor) -> Tensor:
    return torch.cat([critic(torch.cat([observation, action], -1)) for critic in critics], -1)


def lowest(q: Tensor) -> Tensor:
    return q.min(-1, keepdim=True).values


@torch.no_grad()
def follow(target: nn.Module, source: nn.Module, share: float) -> None:
    for slow, fast in zip(target.parameters(), source.parameters(), strict=True):
        slow.lerp_(fast, share)
