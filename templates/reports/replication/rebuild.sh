#!/bin/sh
# Rebuilds report.html and report.json beside this file. It works in a data folder of its own, and removes it afterwards.
set -eu
cd "$(dirname "$0")"
unset DATABASE_URL REDIS_URL
ANNOLECT_HOME=$(mktemp -d)
export ANNOLECT_HOME
trap 'rm -rf "$ANNOLECT_HOME"' EXIT

{% for command in commands %}
{{ command }}
{% endfor %}
