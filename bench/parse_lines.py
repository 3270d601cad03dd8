"""The baseline for replay: parses each line and its result, and prints how many lines there were."""

import json
import sys


def main(path: str) -> None:
    lines = 0
    with open(path, encoding="utf-8") as trace:
        for line in trace:
            lines += 1
            try:
                json.loads(json.loads(line)["result"])
            except json.JSONDecodeError:
                continue  # Some results are plain text.
    print(lines)


if __name__ == "__main__":
    main(sys.argv[1])
