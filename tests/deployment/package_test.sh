#!/usr/bin/env bash
# package_test.sh PACKAGE.deb PYTHON_PACKAGE.deb FOLDER: installs the packages on a clean Debian 12 in FOLDER, boots
# that with no network, and uses them there. Run it as root, as `./dev package-test` does.
set -euo pipefail

# eventually COMMAND...
eventually() {
    for _ in {1..120}; do
        "$@" &>/dev/null && return 0
        sleep 0.5
    done
    "$@"
}

if [[ $1 != inside ]]; then
    root=$3
    rm -rf --one-file-system "$root"
    debootstrap --variant=minbase --include=systemd-sysv bookworm "$root" >/dev/null
    cp "$1" "$root/opt/pixelmill.deb"
    cp "$2" "$root/opt/python3-pixelmill.deb"
    cp "$(dirname "$0")/installed_python.py" "$root/opt/"
    cp "$0" "$root/opt/test.sh"
    container=(systemd-nspawn --quiet --directory "$root" --register=no --keep-unit)
    "${container[@]}" --pipe --setenv DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends /opt/pixelmill.deb /opt/python3-pixelmill.deb >/dev/null

    "${container[@]}" --boot --private-network --console=read-only &>"$root.log" &
    trap 'kill $! && wait' EXIT
    inside() {
        nsenter --all --target "$(pgrep --parent $! --exact systemd)" env -i PATH=/usr/sbin:/usr/bin "$@"
    }
    eventually inside systemctl is-active multi-user.target
    inside bash /opt/test.sh inside
    exit
fi

as_service() {
    setpriv --reuid pixelmill --regid pixelmill --init-groups env XDG_CACHE_HOME=/var/cache/pixelmill "$@"
}

is_live() {
    as_service pixelmill ctl status "$1" --json | grep '"live"'
}

echo "== the service"
systemctl enable --quiet --now pixelmill
eventually is_live example
[[ $(systemctl show --value --property Result pixelmill-drivers) == success ]]
# shellcheck disable=SC2016 # Perl's variables.
perl -MIO::Socket::UNIX -e 'read(IO::Socket::UNIX->new($ARGV[0]), $magic, 4); exit($magic ne "PXMF")' /run/pixelmill/example.sock

echo "== a file"
cd /var/lib/pixelmill
as_service pixelmill run test: --duration 1 -o pattern.mp4
as_service pixelmill run pattern.mp4 -o filtered.mp4 -f sharpen -f text --report report.json
grep -q '"frames": [1-9]' report.json

echo "== a photo, whose libraries are loaded from a module"
as_service pixelmill run pattern.mp4 -o still.webp
as_service pixelmill run still.webp -o still.heic -f invert

echo "== the Python package"
as_service python3 /opt/installed_python.py
dpkg --purge python3-pixelmill >/dev/null
[[ ! -e /usr/lib/python3/dist-packages/pixelmill ]]

echo "== a reload, with a kernel that is tried and built within the unit's limits"
echo 'Pixel red(Pixel p) { p.r = 1.0f; return p; }' >/etc/pixelmill/red.cl
printf '[streams.mine]\ninput = "test:"\nfilters = ["./red.cl"]\noutputs = [{ record = "%s" }]\n' \
    /var/lib/pixelmill/%s.mp4 >>/etc/pixelmill/pixelmill.toml
systemctl reload pixelmill
eventually is_live mine
eventually grep -q mdat --include '[0-9]*.mp4' --recursive .

echo "== an upgrade keeps the config and the state, and restarts the service"
as_service pixelmill ctl add kept test: -f invert
before=$(systemctl show --property MainPID pixelmill)
dpkg-deb --raw-extract /opt/pixelmill.deb /tmp/next
sed -i '/^Version:/ s/$/.1/' /tmp/next/DEBIAN/control
dpkg-deb --build /tmp/next /tmp/next.deb >/dev/null
dpkg --install /tmp/next.deb >/dev/null
[[ $(systemctl show --property MainPID pixelmill) != "$before" ]]
eventually is_live mine
eventually is_live kept

echo "== a purge stops the service, and keeps the recordings"
rm /etc/pixelmill/red.cl
dpkg --purge pixelmill >/dev/null
[[ -s filtered.mp4 && ! -e /etc/pixelmill && ! -e /usr/bin/pixelmill && ! -e /run/pixelmill ]]
echo "The package works."
