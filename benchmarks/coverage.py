"""How often the report's 95% intervals hold the truth in simulation: python -m benchmarks.coverage [--items N]"""

import argparse

from tests.evaluation.trials import SCENARIOS, coverage


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=180)
    parser.add_argument("--repeats", type=int, default=1000)
    given = parser.parse_args()
    found = {name: coverage(scenario, given.repeats, given.items) for name, scenario in SCENARIOS.items()}
    print(f"| {given.items} items x 5 raters, {given.repeats} studies each | {' | '.join(found)} |")
    for statistic in next(iter(found.values())):
        print(f"| {statistic} | {' | '.join(f'{one[statistic]:.1%}' for one in found.values())} |")


if __name__ == "__main__":
    main()
