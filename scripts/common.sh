# shellcheck shell=bash
# What the scripts in this folder share.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

die() {
    echo "error: $*" >&2
    exit 1
}

# Whether the machine is to be left as it is: nothing installed on it, and sudo never used.
setup_is_off() {
    local switch=${NO_SETUP:-${DESTDIR:+1}}
    [[ ! ${switch,,} =~ ^\ *(0|no|off|false)?\ *$ ]]
}

# need_sudo_for FOLDER...: sets the array `as` to what a command needs in front to write there.
need_sudo_for() {
    local folder
    as=()
    for folder in "$@"; do
        while [[ ! -e $folder ]]; do
            folder=$(dirname "$folder")
        done
        [[ $EUID == 0 || -w $folder ]] || as=(sudo)
    done
    ((${#as[@]})) || return 0
    if [[ -n ${DESTDIR:-} ]] || setup_is_off; then
        die "cannot write to $*, and NO_SETUP or DESTDIR rules out sudo; run this as a user who can"
    fi
    echo "Using sudo to write to $*."
}

# Where fetched programs are kept. Servers refuse to run as root, and the user that they run as
# cannot read root's home.
cache_folder() {
    if ((EUID == 0)); then
        echo /var/cache/pg_idgen
    else
        echo "${XDG_CACHE_HOME:-$HOME/.cache}/pg_idgen"
    fi
}

# unpack_postgresql MAJOR SUITE PREFIX MMDEBSTRAP_OPTION...: empties PREFIX, and unpacks a Debian
# suite's server into it. The headers are unpacked by themselves, since their package depends on a
# whole compiler.
unpack_postgresql() {
    "$root/scripts/setup" unpack >&2
    rm -rf "$3"
    mkdir -p "$3"
    # shellcheck disable=SC2016
    major=$1 mmdebstrap --quiet --mode=chrootless --variant=extract --include="postgresql-$1" \
        --aptopt="APT::Sandbox::User $(id -un)" "${@:4}" \
        --extract-hook='cd "$1"
            APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get -qq download "postgresql-server-dev-$major"
            dpkg-deb --extract ./*.deb . && rm ./*.deb' \
        "$2" "$3" >&2
}

# use_own_libraries PREFIX PROGRAM...: makes programs of another Debian release, unpacked in PREFIX,
# run on that release's C library.
use_own_libraries() {
    local libraries loader program
    libraries=$(echo "$1"/usr/lib/*-linux-gnu)
    for program in "${@:2}"; do
        loader=$libraries/$(basename "$(patchelf --print-interpreter "$program")")
        patchelf --set-interpreter "$loader" --force-rpath --set-rpath "$libraries" "$program"
    done
}

# The extension's version.
version() {
    sed -n 's/^version = "\(.*\)"$/\1/p' "$root/Cargo.toml"
}

# The absolute path of a pg_config, given as a command or a path.
find_pg_config() {
    local path
    path=$(command -v "$1") || die "$1 was not found; set PG_CONFIG to your server's pg_config"
    realpath --no-symlinks "$path"
}

# The major version that a pg_config describes, if it is a supported one.
major_of() {
    local major
    major=$("$1" --version | sed -E 's/^PostgreSQL ([0-9]+).*/\1/')
    [[ $major =~ ^1[4-9]$ ]] || die "$1 is for PostgreSQL $major; pg_idgen supports 14 to 19"
    echo "$major"
}
