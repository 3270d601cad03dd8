# shellcheck shell=bash
# The workflow that init writes is checked with actionlint.
conda_install actionlint=1.7.12
