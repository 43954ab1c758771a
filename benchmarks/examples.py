"""Writes the README's examples, which are synthetic: `python -m benchmarks.examples`."""

import csv
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent.parent / "examples"

TRIPS = {
    "baking": (0.26, "flour, sugar, butter, eggs, baking powder, vanilla, cocoa"),
    "pasta": (0.24, "spaghetti, tomatoes, basil, parmesan, olive oil, garlic, red wine"),
    "breakfast": (0.22, "oats, yogurt, bananas, coffee, orange juice, honey"),
    "barbecue": (0.16, "sausages, buns, ketchup, charcoal, beer, corn"),
    "baby": (0.12, "nappies, wipes, formula, baby food, cotton pads"),
}
ANY_TRIP = ["milk", "bread", "apples", "water", "chocolate", "soap", "batteries", "tea"]

# Share, then the typical age, orders a year, basket value and days since an order, then channels.
CUSTOMERS = [
    (0.34, (27, 30, 22, 9), (0.85, 0.10, 0.05)),
    (0.28, (44, 14, 135, 18), (0.15, 0.70, 0.15)),
    (0.22, (68, 46, 38, 5), (0.02, 0.08, 0.90)),
    (0.16, (39, 2, 55, 240), (0.30, 0.50, 0.20)),
]


def baskets(random: np.random.Generator, count: int = 600) -> list[list[str]]:
    shares, lists = zip(*TRIPS.values(), strict=True)
    rows = []
    for trip in random.choice(len(shares), count, p=shares):
        wanted = lists[trip].split(", ")
        row = random.choice(wanted, random.integers(2, len(wanted)), replace=False).tolist()
        rows.append(row + [item for item in ANY_TRIP if random.random() < 0.1])
    return rows


def customers(random: np.random.Generator, count: int = 800) -> list[list]:
    rows = [
        ["customer_id", "age", "orders_per_year", "basket_value", "days_since_order", "channel"]
    ]
    kinds = random.choice(len(CUSTOMERS), count, p=[share for share, _, _ in CUSTOMERS])
    for number, kind in enumerate(kinds, 1):
        _, typical, channels = CUSTOMERS[kind]
        age, orders, value, days = typical * random.lognormal(0, (0.11, 0.22, 0.2, 0.35))
        channel = random.choice(["app", "web", "shop"], p=channels)
        known_age = round(age) if random.random() > 0.02 else ""
        rows.append(
            [f"C{number:04}", known_age, round(orders), f"{value:.2f}", round(days), channel]
        )
    return rows


def main() -> None:
    for make in baskets, customers:
        with (FOLDER / f"{make.__name__}.csv").open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(make(np.random.default_rng(0)))


if __name__ == "__main__":
    main()
