# shellcheck shell=bash
# What the scripts in this folder share.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

die() {
    echo "error: $*" >&2
    exit 1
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
    [[ $major =~ ^1[4-8]$ ]] || die "$1 is for PostgreSQL $major; pg_idgen supports 14 to 18"
    echo "$major"
}
