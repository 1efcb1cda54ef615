#!/usr/bin/env bash
# What the scripts that run Java programs share. Source it after common.bash; do not run it.

# maven_jars NAME; prints the folder with the jars that NAME-pom.xml names, fetching them once.
# shellcheck disable=SC2154 # Set by common.bash.
maven_jars() {
  local pom=$env_dir/$1-pom.xml jars
  jars=$cache_dir/$1-$(sha256sum <"$pom" | cut -c 1-12)
  echo "$jars"
  [[ -d $jars ]] && command -v java >/dev/null && return
  mkdir -p "$cache_dir"
  # One at a time: Maven does not lock its local repository, and `java` and `mvn` appear before
  # their installation has ended.
  {
    flock 9
    command -v java >/dev/null || install_packages default-jre-headless
    [[ -d $jars ]] || fetch_jars "$pom" "$jars"
  } 9>"$cache_dir/maven.lock" >&2
}

# fetch_jars POM FOLDER
fetch_jars() {
  local partial
  command -v mvn >/dev/null || install_packages maven
  echo "Fetching the jars of $1 into $2"
  # Renamed only when whole, so that an interrupted download is never taken for the cache.
  partial=$(mktemp --directory "$2.XXXXXX")
  if ! mvn --batch-mode --quiet --file "$1" -DoutputDirectory="$partial" \
    org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies >"$partial/maven.log" 2>&1; then
    cat "$partial/maven.log"
    rm -rf "$partial"
    fail "Maven could not fetch the jars of $1"
  fi
  mv --no-target-directory "$partial" "$2"
}

# fail_with_log LOG MESSAGE; stack frames are left out, since they would push the cause out of view.
fail_with_log() {
  sed '/\tat /d' "$1" | tail -n 30 >&2
  fail "$2"
}

# runs_with PID_FILE ARGUMENT; the argument is compared because the id may have passed to another
# process.
runs_with() {
  [[ -f $1 ]] && grep -qsF "$2" "/proc/$(<"$1")/cmdline"
}
