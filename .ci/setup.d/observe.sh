# shellcheck shell=bash
# The approvals page runs in Chromium, the dashboard's queries in Prometheus, and deploy/ through its formats' own checkers.
apt_install chromium prometheus
npm_install playwright-core@1.64.1
conda_install docker-compose=5.5.1
pip_install kubernetes-validate==1.37.0
