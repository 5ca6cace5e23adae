# shellcheck shell=bash
fetch() { service_from_debian beanstalkd; }

prepare() { mkdir data; }

explore() { expect pass --client ./client.sh --check 'all-stored.sh restarted.sh ./stored.sh'; }
