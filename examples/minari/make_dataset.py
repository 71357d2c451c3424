#!/usr/bin/env python3
"""Record 100 episodes of random torque as the local Minari dataset pendulum/random-v0, for docs/guide-minari.md."""

import gymnasium
import minari
from minari.data_collector import EpisodeBuffer


def episode(env: gymnasium.Env, seed: int) -> EpisodeBuffer:
    observations, steps, ended = [env.reset(seed=seed)[0]], [], False
    while not ended:
        action = env.action_space.sample()
        observation, reward, terminated, truncated, _ = env.step(action)
        observations.append(observation)
        steps.append((action, reward, terminated, truncated))
        ended = terminated or truncated
    actions, rewards, terminations, truncations = map(list, zip(*steps, strict=True))
    return EpisodeBuffer(
        observations=observations, actions=actions, rewards=rewards, terminations=terminations, truncations=truncations
    )


def main() -> None:
    env = gymnasium.make("Pendulum-v1")
    env.action_space.seed(0)
    episodes = [episode(env, seed) for seed in range(100)]
    minari.create_dataset_from_buffers("pendulum/random-v0", episodes, env, algorithm_name="uniform random")


if __name__ == "__main__":
    main()
