"""The last lines of a test run, from Meson's testlog.json: what did not run and why, and totals."""
import json
import re
import sys
from collections import Counter

PYTEST_SKIP = re.compile(r"^SKIPPED \[(\d+)\] \S+: (.*)", re.MULTILINE)
CMOCKA_RESULT = re.compile(r"^\[ +(OK|FAILED|SKIPPED) +\] (\w+)$", re.MULTILINE)


def tally(suite):
    """Its tests by outcome, and the skipped ones by reason."""
    output = suite.get("stdout", "") + suite.get("stderr", "")
    outcomes, reasons = Counter(), Counter()
    for count, reason in PYTEST_SKIP.findall(output):
        reasons[reason] += int(count)
    for closing in re.findall(r"^\d+ \w+.* in [\d.]+s.*", output, re.MULTILINE)[-1:]:
        for count, outcome in re.findall(r"(\d+) (passed|failed|error)", closing):
            outcomes["passed" if outcome == "passed" else "failed"] += int(count)
    for result, name in set(CMOCKA_RESULT.findall(output)):
        if result == "SKIPPED":
            reasons[f"{name} skipped itself"] += 1
        else:
            outcomes["passed" if result == "OK" else "failed"] += 1
    if suite["result"] == "SKIP" and not reasons:
        reasons[(output.strip().splitlines() or ["no reason was given"])[-1]] += 1
    # A crash or a timeout leaves no count of its own.
    if suite["result"] not in ("OK", "SKIP"):
        outcomes["failed"] = max(outcomes["failed"], 1)
    return outcomes, reasons


def summary(suites):
    total = Counter()
    for suite in sorted(suites, key=lambda suite: suite["name"]):
        outcomes, reasons = tally(suite)
        total += outcomes + Counter(skipped=sum(reasons.values()))
        for reason, count in reasons.items():
            yield f"Not run: {'all' if suite['result'] == 'SKIP' else count} of " \
                  f"{suite['name']}: {reason}"
    yield f"{total['passed']} passed, {total['failed']} failed, {total['skipped']} skipped"


if __name__ == "__main__":
    with open(sys.argv[1]) as log:
        print(*summary([json.loads(line) for line in log]), sep="\n")
