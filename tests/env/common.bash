#!/usr/bin/env bash
# What the scripts of this folder share. Source it; do not run it.

env_dir=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
cache_dir=${XDG_CACHE_HOME:-$HOME/.cache}/vastcdc
# shellcheck disable=SC2034 # Read by the scripts that source this file.
listen_address=${VASTCDC_TEST_LISTEN:-127.0.0.1}
# The node of tests/env/cluster, as its pods see it.
# shellcheck disable=SC2034
node_address=10.200.0.1

fail() {
  echo "$(basename "$0"): $*" >&2
  exit 1
}

install_packages() {
  "$env_dir/../../scripts/install-packages" "$@"
}

# wait_until WHAT COMMAND...
wait_until() {
  local deadline=$((SECONDS + 240))
  until "${@:2}"; do
    ((SECONDS < deadline)) || fail "gave up waiting for $1"
    sleep 0.2
  done
}

# free_ports COUNT: prints the first of so many unused ports in a row.
#
# A port looks unused until its server has started, and while that is stopped. So all scripts take
# ports in turn from one counter. They lie below the range that outgoing connections draw from.
free_ports() {
  local count=$1 first=20000 end=32000 port
  mkdir -p "$cache_dir"
  {
    flock 9
    read -r port <&9 || port=$first
    while true; do
      ((port + count <= end)) || port=$first
      grep -qsFf <(seq "$port" $((port + count - 1)) | xargs printf ':%04X \n') /proc/net/tcp{,6} || break
      port=$((port + 1))
    done
    echo $((port + count)) >"$cache_dir/next-port"
  } 9<>"$cache_dir/next-port"
  echo "$port"
}

free_port() {
  free_ports 1
}

# Runs the calling script's command_NAME function, with $dir set to the absolute DIR.
dispatch() {
  if (($# < 2)) || [[ $(type -t "command_$1") != function ]]; then
    sed -n '2,/^[^#]/s/^# \?//p' "$0" >&2
    exit 2
  fi
  # shellcheck disable=SC2034 # Read by the commands.
  dir=$(realpath --canonicalize-missing "$2")
  "command_$1" "${@:3}"
}

# conda_install PREFIX PACKAGE...: fetches them from conda-forge, unless that has been done.
conda_install() {
  local conda prefix=$1
  shift
  mkdir -p "$(dirname "$prefix")"
  {
    flock 9
    [[ ! -e $prefix/complete ]] || return 0
    conda=$(command -v micromamba || command -v mamba || command -v conda) ||
      fail "$1 comes from conda-forge; install micromamba, mamba or conda"
    echo "Fetching $* into $prefix" >&2
    rm -rf "$prefix"
    "$conda" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
    touch "$prefix/complete"
  } 9>"$prefix.lock"
}
