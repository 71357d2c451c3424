#!/usr/bin/env python3
"""Write a month of simulated logs of three water heaters into logs/, one export a day, for docs/guide-plant.md.

Each heater should hold 70 °C. Its controller is sluggish and ignores the flow, and operators nudge the valve.
"""

import random
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

HEADER = "Time;Heater;Temp Out;Temp In;Flow;Steam Valve"
SHIFT_MINUTES = 480


def shift(rng: random.Random) -> Iterator[tuple[float, float, float, float]]:
    temperature, inlet, flow = rng.uniform(55, 75), rng.uniform(12, 20), rng.uniform(6, 14)
    for _ in range(SHIFT_MINUTES):
        valve = min(max(50 + 0.8 * (70 - temperature) + rng.gauss(0, 12), 0), 100)
        yield temperature, inlet, flow, valve
        temperature += 0.108 * valve - 0.01 * flow * (temperature - inlet) + rng.gauss(0, 0.1)
        flow += 0.02 * (10 - flow) + rng.gauss(0, 0.4)


def main() -> None:
    rng = random.Random(0)
    Path("logs").mkdir()
    for day in range(1, 31):
        start, lines = datetime(2026, 4, day, 6), [HEADER]
        for minute, readings in enumerate(zip(shift(rng), shift(rng), shift(rng), strict=True)):
            for heater, values in zip("ABC", readings, strict=True):
                cells = [f"{value:.2f}".replace(".", ",") for value in values]
                if rng.random() < 0.0003:
                    cells[2] = "Bad Input"
                lines.append(";".join([f"{start + timedelta(minutes=minute):%d.%m.%Y %H:%M}", heater, *cells]))
        Path("logs", f"{start:%Y-%m-%d}.csv").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
