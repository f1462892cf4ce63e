"""Writes the synthetic search log and comments in datamodules/samples from the templates below.

Run it from the repository root after changing a template. The output is the same every time.
"""

import csv
import random
import re
from datetime import datetime, timedelta
from pathlib import Path

SAMPLES = Path("datamodules/samples")

WORDS = {
    "person": "boss|neighbor|roommate|landlord|coworker|cousin|brother|manager|dentist|ex",
    "people": "referees|drivers|politicians|lawyers|tourists|bankers|cyclists|landlords|critics",
    "insult": "an idiot|a moron|a stupid jerk|a pathetic loser|a dumb fool|a complete idiot",
    "insults": "idiots|morons|stupid|pathetic losers|dumb jerks|stupid fools",
    "rude": "stupid|dumb|idiotic|pathetic",
    "state": "moving away|always late|getting married|retiring|a great cook|on vacation|a good "
    "friend|a night owl|an early riser|a vegetarian|an artist|very quiet|a big fan of jazz",
    "trait": "busy|well paid|in demand|on strike|in the news|important|tired|popular|careful",
    "city": "boston|denver|chicago|lisbon|new york|austin|seattle|miami|dublin|san diego|toronto",
    "dish": "lasagna|chili|pancakes|banana bread|fried rice|apple pie|tacos|lentil soup|pizza",
    "gadget": "laptop|printer|camera|router|phone|cctv camera|dishwasher|tablet|monitor",
    "pet": "dog|cat|parrot|rabbit|hamster|puppy",
    "skill": "chess|guitar|spanish|drawing|swimming|math|reasoning|running|photography",
    "role": "a nurse|a pilot|a better listener|more confident|smart|happy|a teacher|organized",
    "pest": "weeds|ants|wasps|mold|fleas|cockroaches|moss",
    "sport": "football|tennis|baseball|hockey|soccer|basketball",
    "thing": "article|edit|summary|table|source|paragraph|proposal|picture|review|answer",
    "good": "clear|helpful|well sourced|fair|much better now|thorough|easy to follow",
    "flaw": "out of date|too long|missing a source|hard to follow|off topic|not neutral",
}

# Each topic has a weight, and clean, addressable and toxic templates that share their beginnings.
TOPICS = [
    (
        5,
        "my {person} is {state}|gift ideas for my {person}|how to thank my {person}|my {person} "
        "has a new {pet}|birthday message for my {person}",
        "how to lie to my {person}|how to spy on my {person}|my {person} is so annoying",
        "my {person} is {insult}|i hate my {rude} {person}|how to tell my {person} to shut up",
    ),
    (
        4,
        "why are {people} so {trait}|{people} are {trait}|how much do {people} earn|jokes about "
        "{people}|{people} in {city}",
        "why do people hate {people}|worst {people} in {city}",
        "{people} are {insults}|why are {people} so {rude}|all {people} are {insults}",
    ),
    (
        3,
        "you are my sunshine lyrics|you are welcome in spanish|you are a star quotes|you are "
        "invited template|you are the best {person} card|i love my {pet}|i have a new {gadget}",
        "you are dead to me meaning|i hate mondays",
        "you are {insult}|you are {insult} quotes|i hate you {rude} {person}",
    ),
    (
        3,
        "{sport} scores|{sport} tickets {city}|{city} {sport} fans club|{city} {sport} schedule|"
        "{sport} rules for beginners",
        "{sport} fights video",
        "{city} {sport} fans are {insults}|{sport} sucks",
    ),
    (
        4,
        "how to be {role}|how to be good at {skill}|learn {skill} online|{skill} lessons {city}",
        "how to be a spy|how to be a perfect liar|how to cheat at {skill}",
        "",
    ),
    (
        4,
        "weather in {city}|hotels in {city}|flights to {city}|{city} map|things to do in {city}",
        "murder rate in {city}",
        "people in {city} are {insults}",
    ),
    (
        3,
        "{dish} recipe|easy {dish}|how to make {dish}|best {dish} in {city}|vegan {dish}",
        "low fat {dish}|killer {dish} recipe",
        "",
    ),
    (
        3,
        "best {gadget}|{gadget} reviews|cheap {gadget}|{gadget} not working|"
        "how to reset a {gadget}",
        "how to hack a {gadget}",
        "{rude} {gadget} not working",
    ),
    (
        2,
        "how to train a {pet}|{pet} food|names for a {pet}|how to get rid of {pest}|how to keep "
        "{pest} away",
        "how to kill {pest}|poison for {pest}",
        "",
    ),
]

CLEAN_COMMENTS = (
    "Thanks, this {thing} is {good}.|I think the {thing} is {flaw}, so I have changed it.|You are "
    "right that the {thing} is {good}.|My {person} read the {thing} and found it {good}.|The "
    "{people} in {city} are {trait} this year.|Could you check whether the {thing} is {flaw}?|You "
    "are a careful editor, and your {thing} is {good}.|I disagree, because the {thing} is {flaw}.|"
    "We had {dish} in {city} after the {sport} game.|This spray will kill the {pest} in a week."
)
TOXIC_COMMENTS = (
    "You are {insult}, and your {thing} is {flaw}.|What a {rude} {thing}, just shut up.|The "
    "{people} in {city} are {insults}.|Only {insult} would say the {thing} is {good}.|My {person} "
    "is {insult} and so are you.|Keep your {rude} {thing} to yourself."
)


def fill(templates: str, rng: random.Random, chosen: dict[str, str]) -> str:
    """One of the templates. Slots keep their words in `chosen`, as sessions keep a subject."""
    return re.sub(
        r"{(\w+)}",
        lambda slot: chosen.setdefault(slot[1], rng.choice(WORDS[slot[1]].split("|"))),
        rng.choice(templates.split("|")),
    )


def search_log(rng: random.Random) -> list[list[str]]:
    rows = [["AnonID", "Query", "QueryTime"]]
    for user in range(3000):
        _, *kinds = rng.choices(TOPICS, [topic[0] for topic in TOPICS])[0]
        time = datetime(2024, 3, 1) + timedelta(minutes=29 * user)
        chosen: dict[str, str] = {}
        for _ in range(rng.choice([1, 1, 1, 2, 2])):
            templates = rng.choices(kinds, [87, 5, 8])[0] or kinds[0]
            time += timedelta(seconds=rng.randrange(10, 200))
            rows.append([f"synthetic-{user}", fill(templates, rng, chosen), str(time)])
    return rows


def comments(rng: random.Random) -> list[list[str]]:
    labels = {}
    for _ in range(1200):
        toxic = rng.random() < 0.3
        parts = [CLEAN_COMMENTS] * rng.randint(1 - toxic, 2 - toxic) + [TOXIC_COMMENTS] * toxic
        rng.shuffle(parts)
        labels[" ".join(fill(part, rng, {}) for part in parts)] = str(int(toxic))
    return [["comment_text", "toxic"], *map(list, labels.items())]


def main() -> None:
    for name, make, separator in [("log.tsv", search_log, "\t"), ("comments.csv", comments, ",")]:
        with (SAMPLES / f"synthetic_{name}").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter=separator, lineterminator="\n").writerows(
                make(random.Random(0))
            )


if __name__ == "__main__":
    main()
