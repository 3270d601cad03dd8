# shellcheck shell=bash
# The archive is tested against a real S3 server, and --engine against ClickHouse's own engine.
conda_install seaweedfs=4.18
pip_install --no-deps chdb-core==26.9.0
