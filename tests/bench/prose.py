"""Text with a real vocabulary and real word frequencies, drawn from the comments in Python's own library."""

import random
import re
import sysconfig
from collections import Counter
from itertools import accumulate
from pathlib import Path


class Prose:
    def __init__(self):
        counts = Counter()
        for file in sorted(Path(sysconfig.get_path("stdlib")).rglob("*.py")):
            if "site-packages" not in file.parts:
                for comment in re.findall(r'# .*|"""[^"]{40,}"""', file.read_text("latin-1")):
                    counts.update(re.findall(r"\b[a-z]{2,14}\b", comment.lower()))
        self.words, weights = zip(*counts.most_common(20_000), strict=True)
        self._weights = list(accumulate(weights))
        self.topics = [word for word in self.words[200:] if len(word) > 4][:100]

    def sentence(self, seed, words=None):
        """The same sentence for the same seed."""
        draw = random.Random(str(seed))
        chosen = draw.choices(self.words, cum_weights=self._weights, k=words or draw.randint(10, 26))
        # "The password was white" would be refused as a secret.
        return " ".join(chosen).replace("password", "passage").capitalize() + "."

    def fact(self, size, number):
        return self.sentence(f"fact {size} {number}")

    def question(self, size, run):
        """A prompt that shares part of its words with one fact in the store of `size`."""
        words = self.fact(size, random.Random(run).randrange(size)).rstrip(".").split()
        return f"What about {' '.join(words[2:10])} {self.sentence(run, 4).lower()[:-1]}?"
