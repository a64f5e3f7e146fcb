# shellcheck shell=sh
# install_package PREFIX [NAME]: install that package, or else the .deb on standard input.

command -v apt-get >/dev/null ||
    die "the board has no apt-get; give edgeprov_opencl_driver the driver's .so file instead"

name=${2-} wanted=${2-}
if [ -z "$name" ]; then
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    wanted=$scratch/driver.deb
    cat >"$wanted"
    name=$(dpkg-deb --field "$wanted" Package)
fi
remember "$1" package "$name"
export DEBIAN_FRONTEND=noninteractive
# Old images often list a repository that is gone. The installation decides.
apt-get update </dev/null >/dev/null 2>&1 || true
apt-get install -y --reinstall --no-remove --no-install-recommends "$wanted" </dev/null
