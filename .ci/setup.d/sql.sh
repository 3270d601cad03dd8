# shellcheck shell=bash
# The SQL guard is tested against real servers. The tests start their own, in a scratch folder.
apt_install postgresql mariadb-server-core
for folder in /usr/lib/postgresql/*/bin; do export PATH=$PATH:$folder; done
export PATH=$PATH:/usr/sbin
