#!/bin/bash
# What the scripts of this folder share. They run at the top of the repository, each with a scratch
# folder that goes when it ends, as do the processes that it started in the background.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

scratch=$(mktemp -d)
chmod 755 "$scratch" # unprivileged servers work below it
export no_proxy=127.0.0.1,localhost

clean_up() {
    local job process
    for job in $(jobs -p); do
        # With the shell's own kill, since a minimal system has no other.
        for process in $(daemon_below "$job") "$job"; do kill "$process" || true; done 2>/dev/null
    done
    wait
    rm -rf --one-file-system "$scratch"
}
trap clean_up EXIT
trap 'exit 130' INT TERM

fail() {
    echo "FAIL $*" >&2
    exit 1
}

# check PROMISE COMMAND...
check() {
    "${@:2}" || fail "$1"
    echo "ok   $1"
}

# equal GOT WANTED
equal() {
    [[ $1 == "$2" ]] || { echo "got '$1', wanted '$2'" >&2 && return 1; }
}

# Tries a command until it succeeds, for a minute at most.
eventually() {
    local deadline=$((SECONDS + 60))
    until "$@" 2>/dev/null; do
        ((SECONDS < deadline)) || return 1
        sleep 0.1
    done
}

# A port of loopback that nothing listens on, for a server that cannot pick its own.
free_port() {
    local port
    until port=$(shuf -n 1 -i 20000-32000) && ! grep -qs ":$(printf %04X "$port") " /proc/net/tcp; do
        :
    done
    echo "$port"
}

# One second of sound, which makes 60 frames.
make_clip() {
    make build/signals
    build/signals demo "$1" 1
}

# Of a tar on standard input.
count_frames() {
    tar t | grep -c '^frame-.*\.png$'
}

# daemon_below PID: the daemon that a process has started, through whatever wrappers.
daemon_below() {
    local child
    if [[ $(<"/proc/$1/comm") == phosphord ]]; then
        echo "$1"
    else
        for child in $(xargs < <(cat "/proc/$1"/task/*/children)); do daemon_below "$child"; done
    fi
}

# bootstrap FOLDER: a minimal system of RELEASE or else of this machine's, from MIRROR or else from
# where this machine gets its own.
bootstrap() {
    local release
    release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    # shellcheck disable=SC2016 # apt expands it
    : "${MIRROR:=$(apt-get indextargets --format '$(REPO_URI)' "Release: $release" | sed -n 1p)}"
    debootstrap --variant=minbase "${RELEASE:-$release}" "$1" "$MIRROR" >"$scratch/debootstrap.log" ||
        fail "debootstrap: $(tail "$scratch/debootstrap.log")"
}

# Makes $root a fresh system, in which packages start no services. BOOTSTRAPPED may name one to copy.
fresh_root() {
    [[ $EUID == 0 ]] || fail "$0 must run as root"
    tests/tools/packages install roots
    root=$scratch/root
    if [[ ${BOOTSTRAPPED-} ]]; then
        cp -a "$BOOTSTRAPPED" "$root"
    else
        bootstrap "$root"
    fi
    cp /etc/hosts /etc/resolv.conf "$root/etc/"
    echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/unsafe-io"
    echo 'Dpkg::Use-Pty false;' >"$root/etc/apt/apt.conf.d/no-pty"
    install <(printf '#!/bin/sh\nexit 101\n') "$root/usr/sbin/policy-rc.d"
}

# Runs a command in $root with a bare environment. Its mounts and processes end with it.
in_root() {
    unshare --pid --kill-child --root="$root" --mount-proc env -i HOME=/root \
        PATH=/usr/sbin:/usr/bin:/sbin:/bin DEBIAN_FRONTEND=noninteractive "$@"
}

# trust CERTIFICATE: as an operator adds a private authority to $root.
trust() {
    cp "$1" "$root/usr/local/share/ca-certificates/"
    in_root update-ca-certificates >/dev/null 2>&1
}

apt_in_root() {
    in_root apt-get -qq --no-install-recommends "$@" >"$scratch/apt.log" 2>&1 ||
        fail "apt-get $*: $(tail -n 20 "$scratch/apt.log")"
}
