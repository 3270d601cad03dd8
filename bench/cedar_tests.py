"""Runs a test file of `cedar run-tests` on Cedar's Rust engine through cedarpy, where Cedar's CLI is absent.

The tests all have the same entities, so they go in one batch, and the policies are parsed once.
"""

import json
import sys
from pathlib import Path

import cedarpy


def main(policies: str, tests: str) -> None:
    cases = json.loads(Path(tests).read_text(encoding="utf-8"))
    requests = [case["request"] for case in cases]
    answers = cedarpy.is_authorized_batch(requests, Path(policies).read_text(encoding="utf-8"), cases[0]["entities"])
    passed = sum(
        answer.allowed == (case["decision"] == "allow") and not answer.diagnostics.errors
        for case, answer in zip(cases, answers, strict=True)
    )
    print(f"results: {passed} passed, {len(cases) - passed} failed")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2])
