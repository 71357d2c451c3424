"""Behaviour cloning, TD3+BC, ReBRAC and IQL, written from the papers."""

import torch
from common import ACTIONS, BATCH, OBSERVATIONS, Batch, Learner, Settings, follow, lowest, q_values
from torch import nn
from torch.distributions import Normal


class BC(Learner):
    def __init__(self, s: Settings) -> None:
        super().__init__(s)
        self.actor = self.new_actor(ACTIONS)
        self.optimizer = torch.optim.Adam(self.actor.parameters(), s["actor_rate"])

    def update(self, step: int, b: Batch) -> None:
        self.step_actor(self.actor, self.optimizer, nn.functional.mse_loss(self.actor(b.observation).tanh(), b.action))


class TD3(Learner):
    def __init__(self, s: Settings) -> None:
        super().__init__(s)
        self.actor, self.target_actor = self.new_actor(ACTIONS), self.mlp("target_actor", OBSERVATIONS, ACTIONS)
        self.critics, self.targets = self.new_critics("critic"), self.new_critics("target")
        self.actor_optimizer = torch.optim.Adam(self.actor.parameters(), s["actor_rate"])
        self.critic_optimizer = torch.optim.Adam(self.critics.parameters(), s["critic_rate"])

    def update(self, step: int, b: Batch) -> None:
        s, rebrac = self.settings, self.settings["algo"] == "rebrac"
        noise = (0.2 * self.normal("next_action", BATCH, ACTIONS)).clamp(-0.5, 0.5)
        action = (self.target_actor(b.next_observation).tanh() + noise).clamp(-1, 1)
        value = lowest(q_values(self.targets, b.next_observation, action))
        if rebrac:
            distance = (action - b.next_action).square().sum(1, keepdim=True)
            value = value - s["rebrac_critic_weight"] * b.has_next_action * distance
        q = q_values(self.critics, b.observation, b.action)
        self.descend(self.critic_optimizer, self.bellman_error(b, q, value))
        if step % 2:
            return

        action = self.actor(b.observation).tanh()
        q, squares = q_values(self.critics, b.observation, action), (action - b.action).square()
        if rebrac:
            loss = (s["rebrac_actor_weight"] * squares.sum(1) - lowest(q)[:, 0] / lowest(q).abs().mean().item()).mean()
        else:
            loss = squares.mean() - s["td3_alpha"] / q[:, 0].abs().mean().item() * q[:, 0].mean()
        self.step_actor(self.actor, self.actor_optimizer, loss)
        follow(self.targets, self.critics, s["polyak"])
        follow(self.target_actor, self.actor, s["polyak"])


class IQL(Learner):
    def __init__(self, s: Settings) -> None:
        super().__init__(s)
        self.actor, self.value = self.new_actor(ACTIONS), self.mlp("value", OBSERVATIONS, 1)
        self.critics, self.targets = self.new_critics("critic"), self.new_critics("target")
        self.log_std = self.parameters["log_std"] = torch.tensor([-0.5, 0.25], requires_grad=True)
        self.actor_optimizer = torch.optim.Adam([*self.actor.parameters(), self.log_std], s["actor_rate"])
        self.schedule = torch.optim.lr_scheduler.CosineAnnealingLR(self.actor_optimizer, s["cosine_steps"])
        self.value_optimizer = torch.optim.Adam(self.value.parameters(), s["critic_rate"])
        self.critic_optimizer = torch.optim.Adam(self.critics.parameters(), s["critic_rate"])

    def update(self, step: int, b: Batch) -> None:
        s, target_q = self.settings, lowest(q_values(self.targets, b.observation, b.action)).detach()
        q = q_values(self.critics, b.observation, b.action)
        self.descend(self.critic_optimizer, self.bellman_error(b, q, self.value(b.next_observation)))
        error = target_q - self.value(b.observation)
        self.metrics["value_loss"] = ((s["expectile"] - (error < 0).double()).abs() * error.square()).mean()
        self.descend(self.value_optimizer, self.metrics["value_loss"])

        weight = (s["advantage_scale"] * (target_q - self.value(b.observation))).exp().clamp(max=100).detach()
        log_prob = Normal(self.actor(b.observation).tanh(), self.log_std.exp()).log_prob(b.action)
        self.step_actor(self.actor, self.actor_optimizer, -(weight[:, 0] * log_prob.sum(1)).mean())
        self.schedule.step()
        follow(self.targets, self.critics, s["polyak"])
