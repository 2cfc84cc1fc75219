"""How soon the language server has the faults of a 1,000-rule buffer after a keystroke.

python -m eval.editor_speed
"""

import itertools
import statistics
import tempfile
import time
from pathlib import Path

from recognizer.editor.project import Project
from recognizer.pronunciation import cmu
from recognizer.runtime.collector import collect_between_tasks

RULES, KEYSTROKES = 1_000, 15
# Each notation's heading, rule and ending. A rule has a number, three words and an earlier rule.
NOTATIONS = {
    "JSGF": ("", "public <r{0}> = [please] {1} [the] ({2} | {3} <r{4}>) {{s{0}}};", ""),
    ".rules": (
        "(:start <r999>)",
        "(<r{0}> <--> ((:optional please) {1} (:optional the) "
        "(:slot s{0} (:or {2} ({3} <r{4}>)))))",
        "",
    ),
    "SRGS, ABNF": (
        "#ABNF 1.0;\nlanguage en; root $r999;",
        "public $r{0} = [please] {1} [the] ({2} | {3} $r{4});",
        "",
    ),
    "SRGS, XML": (
        '<grammar version="1.0" xml:lang="en" root="r999">',
        '<rule id="r{0}"><item repeat="0-1">please</item> {1} <item repeat="0-1">the</item><one-of>'
        '<item>{2}</item><item>{3} <ruleref uri="#r{4}"/></item></one-of></rule>',
        "</grammar>",
    ),
    "Julius": ("S : r999\nr0 : W0", "r{0} : W{0} r{4}", ""),
}


def main() -> None:
    entries = {word: sounds for word, sounds in cmu.entries() if word.isalpha()}
    words = list(itertools.islice(entries, 0, None, len(entries) // (3 * RULES)))
    rows = [(n, *words[3 * n : 3 * n + 3], max(n - 1, 0)) for n in range(RULES)]
    voca = (
        f"% W{n}\n" + "".join(f"{w} {' '.join(entries[w])}\n" for w in own) for n, *own, _ in rows
    )
    path = Path(tempfile.gettempdir(), "unsaved.grammar").resolve()
    for notation, (heading, rule, ending) in NOTATIONS.items():
        project, times = Project(), []
        if notation == "Julius":
            project.update(path.with_suffix(".voca"), "".join(voca))
        text = "\n".join([heading, *(rule.format(*row) for row in rows), ending])
        for keystroke in range(KEYSTROKES):
            collect_between_tasks()
            began = time.process_time()
            # Each keystroke changes a word, and every other one leaves a reference undefined.
            text = text.replace(words[-keystroke - 9], words[-keystroke - 9] + "'s")
            project.update(path, "r500x".join(text.rsplit("r500", keystroke % 2)))
            faults = project.faults()
            times.append(time.process_time() - began)
            assert any(faults.values()) == bool(keystroke % 2), faults
        first, later = 1000 * times[0], [1000 * each for each in times[1:]]
        print(
            f"{notation:11} first {first:4.0f} ms, then median {statistics.median(later):4.0f} ms, "
            f"at most {max(later):4.0f} ms"
        )


if __name__ == "__main__":
    main()
