"""SAC with each of its optional terms, written from the papers with torch.distributions."""

import itertools
import math

import torch
from common import ACTIONS, BATCH, OBSERVATIONS, Batch, Dual, Learner, Settings, follow, lowest, q_values, storable
from torch import Tensor, nn
from torch.distributions import Normal, TanhTransform, kl_divergence


def gaussian(output: Tensor, min_log_std: float = -5) -> Normal:
    mean, log_std = output.chunk(2, -1)
    return Normal(mean, log_std.clamp(min_log_std, 2).exp())


def squash(normal: Normal, u: Tensor) -> tuple[Tensor, Tensor]:
    log_prob = normal.log_prob(u) - TanhTransform().log_abs_det_jacobian(u, u.tanh())
    return u.tanh(), log_prob.sum(-1, keepdim=True)


def disagreement(q: Tensor) -> Tensor:
    return (q - q.mean(1, keepdim=True)).abs().mean().detach()


class SAC(Learner):
    def __init__(self, s: Settings) -> None:
        super().__init__(s)
        self.actor, self.critics = self.new_actor(2 * ACTIONS), self.new_critics("critic")
        self.targets = self.new_critics("target")
        self.actor_optimizer = torch.optim.Adam(self.actor.parameters(), s["actor_rate"])
        self.critic_optimizer = torch.optim.Adam(self.critics.parameters(), s["critic_rate"])
        self.logged_disagreement, self.mean_kl = torch.zeros(()), torch.zeros(())
        rates = {
            "temperature": s["temperature_rate"],
            "kl_weight": s["kl_rate"] if s["kl"] != "off" else 0,
            "mmd_weight": 1e-3,
            "cql_weight": s["critic_rate"],
        }
        self.duals = {name: Dual(self, name, s[name], rate) for name, rate in rates.items() if s[name] and rate}
        if s["kl"] != "off" or s["mmd_weight"]:
            n = s["behavior_components"]
            self.behavior = self.mlp("behavior", OBSERVATIONS, n * 2 * ACTIONS + (n if n > 1 else 0))
            if n > 1:  # make one component too rare to take in some states
                last = self.parameters[f"behavior.{len(s['hidden'])}.bias"]
                last.data[-1] = -2.75

    def weight(self, name: str) -> Tensor:
        return self.duals[name].weight() if name in self.duals else torch.zeros(())

    def draw(self, stream: str, normal: Normal, count: int = 1) -> Tensor:
        """Pre-tanh draws, shaped [count, batch, actions]."""
        noise = self.normal(stream, BATCH, count, ACTIONS).transpose(0, 1)
        return normal.loc + normal.scale * noise

    @torch.no_grad()
    def anchor(self, observation: Tensor, critics: nn.ModuleList) -> Normal:
        output, n = self.behavior(observation), self.settings["behavior_components"]
        if n > 1:
            heads, log_weights = output[:, :-n].unflatten(1, (n, -1)), output[:, -n:].log_softmax(1)
            modes = heads[..., :ACTIONS].tanh().unbind(1)
            values = torch.cat([lowest(q_values(critics, observation, mode)) for mode in modes], 1)
            scores = values + 2 * self.logged_disagreement * log_weights
            scores[log_weights.exp() < 0.03] = -math.inf
            output = heads[torch.arange(BATCH), scores.argmax(1)]
        return gaussian(output, math.log(self.settings["behavior_min_std"]))

    def kl(self, normal: Normal, observation: Tensor, critics: nn.ModuleList) -> Tensor:
        return kl_divergence(normal, self.anchor(observation, critics)).sum(1, keepdim=True)

    def capped(self, kl: Tensor) -> Tensor:
        return kl.clamp(max=8 * ACTIONS) if self.settings["behavior_components"] > 1 else kl

    def update(self, step: int, b: Batch) -> None:
        self.update_critics(b)
        self.update_actor(b)
        follow(self.targets, self.critics, self.settings["polyak"])

    def update_critics(self, b: Batch) -> None:
        s, normal = self.settings, gaussian(self.actor(b.next_observation))
        action, log_prob = squash(normal, self.draw("next_action", normal)[0])
        value = lowest(q_values(self.targets, b.next_observation, action))
        if s["entropy_in_target"]:
            value = value - self.weight("temperature") * log_prob
        if s["kl"] == "both":
            value = value - self.weight("kl_weight") * self.capped(self.kl(normal, b.next_observation, self.targets))
        q = q_values(self.critics, b.observation, b.action)
        loss, self.logged_disagreement = self.bellman_error(b, q, value), disagreement(q)
        if s["cql_weight"]:
            loss = loss + self.cql_penalty(b, q)
        if s["diversity"]:
            loss = loss + s["diversity"] * self.similarity(b)
        self.descend(self.critic_optimizer, loss)

    def cql_penalty(self, b: Batch, q: Tensor) -> Tensor:
        n = self.settings["cql_samples"]
        uniform = self.noise["cql_uniform"] = storable(torch.rand(BATCH, n, ACTIONS) * 2 - 1)
        proposals = [(uniform.transpose(0, 1), torch.full((n, BATCH, 1), math.log(0.5**ACTIONS)))]
        for stream, observation in (("cql_now", b.observation), ("cql_next", b.next_observation)):
            normal = gaussian(self.actor(observation).detach())
            proposals.append(squash(normal, self.draw(stream, normal, n)))
        values = [q_values(self.critics, b.observation.expand(n, -1, -1), a) - density for a, density in proposals]
        gaps = (torch.cat(values).logsumexp(0) - q).mean(0)
        self.metrics["cql_gap"], weight = gaps.mean(), self.weight("cql_weight")
        if self.settings["cql_budget"]:
            self.metrics["cql_weight"] = weight
            self.duals["cql_weight"].raise_while(gaps.mean() - self.settings["cql_budget"])
        return weight * gaps.sum()

    def similarity(self, b: Batch) -> Tensor:
        action = b.action.clone().requires_grad_()
        values = q_values(self.critics, b.observation, action).sum(0)
        slopes = [torch.autograd.grad(value, action, create_graph=True)[0] for value in values]
        cosines = [nn.functional.cosine_similarity(x, y).mean() for x, y in itertools.permutations(slopes, 2)]
        self.metrics["critic_similarity"] = torch.stack(cosines).sum() / (len(slopes) - 1)
        return self.metrics["critic_similarity"]

    def update_actor(self, b: Batch) -> None:
        s, normal = self.settings, gaussian(self.actor(b.observation))
        action, log_prob = squash(normal, self.draw("action", normal)[0])
        q = q_values(self.critics, b.observation, action)
        loss = (self.weight("temperature") * log_prob - lowest(q)).mean()
        self.metrics["entropy"] = -log_prob.mean()
        if s["temperature"]:
            self.metrics["temperature"] = self.weight("temperature")
            if s["tune_temperature"]:
                self.duals["temperature"].raise_while(s["target_entropy"] * ACTIONS + log_prob.mean())
        if s["kl"] != "off":
            loss = loss + self.kl_penalty(self.kl(normal, b.observation, self.critics), q, b.opening)
        if s["mmd_weight"]:
            loss = loss + self.mmd_penalty(normal, b.observation)
        self.step_actor(self.actor, self.actor_optimizer, loss)

    def kl_penalty(self, each: Tensor, q: Tensor, opening: Tensor) -> Tensor:
        s, weight, kl = self.settings, self.weight("kl_weight"), self.capped(each).mean()
        self.metrics |= {"kl": kl / ACTIONS, "kl_weight": weight}
        charged = each
        if s["kl_rule"] == "budget":
            self.duals["kl_weight"].raise_while(kl / ACTIONS - s["kl_budget"])
        if s["kl_rule"] == "steer":
            gap = disagreement(q)
            rise = (gap / self.logged_disagreement).log()
            self.metrics |= {"disagreement": gap, "disagreement_rise": rise}
            too_low = [(s["kl_caution"] * gap / weight).log(), rise - s["kl_margin"]]
            self.duals["kl_weight"].raise_while(max(*too_low, (kl / ACTIONS / s["kl_ceiling"]).log()))
            charged = each + opening * self.capped(each).square() / (4 * self.mean_kl.clamp(min=1e-3 * ACTIONS))
            self.mean_kl = kl.detach()
        return weight * charged.mean() + each.mean() - kl

    def mmd_penalty(self, normal: Normal, observation: Tensor) -> Tensor:
        def kernel(x: Tensor, y: Tensor) -> Tensor:
            distances = (x[:, None] - y[None]).abs().sum(-1)
            return (-distances / (2 * self.settings["mmd_bandwidth"])).exp().mean((0, 1))

        x = self.draw("mmd_policy", normal, 4)
        y = self.draw("mmd_behavior", self.anchor(observation, self.critics), 4)
        mmd = (kernel(x, x) + kernel(y, y) - 2 * kernel(x, y) + 1e-6).sqrt().mean()
        weight = self.weight("mmd_weight")
        self.metrics |= {"mmd": mmd, "mmd_weight": weight}
        self.duals["mmd_weight"].raise_while(mmd - self.settings["mmd_budget"])
        return weight * mmd
