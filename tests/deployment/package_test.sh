#!/usr/bin/env bash
# package_test.sh PACKAGE.deb FOLDER: installs the package on a clean Debian 12 in FOLDER, and uses it there.
# Run it as root in mount and process namespaces of its own, as `./dev package-test` does.
set -euo pipefail
package=$1 root=$2

if [[ ${3:-} != inside ]]; then
    rm -rf --one-file-system "$root"
    debootstrap --variant=minbase bookworm "$root" >/dev/null
    cp "$package" "$root/tmp/pixelmill.deb"
    cp "$0" "$root/tmp/test.sh"
    mount -t proc proc "$root/proc"
    mount --rbind /sys "$root/sys"
    mount --rbind /dev "$root/dev"
    exec chroot "$root" env -i PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive bash /tmp/test.sh /tmp/pixelmill.deb / inside
fi

as_service() {
    setpriv --reuid pixelmill --regid pixelmill --init-groups env XDG_CACHE_HOME=/var/cache/pixelmill "$@"
}

apt-get install -qq --no-install-recommends "$package" >/dev/null
# systemd would make these from the unit.
install -d -o pixelmill -g pixelmill -m 0750 /run/pixelmill /var/lib/pixelmill /var/cache/pixelmill
cd /var/lib/pixelmill

echo "== a file"
as_service pixelmill run test: --duration 1 -o pattern.mp4
as_service pixelmill run pattern.mp4 -o filtered.mp4 -f sharpen -f text --report report.json
grep -q '"frames": [1-9]' report.json

echo "== the unit's command"
read -ra command < <(sed -n 's/^ExecStart=//p' /usr/lib/systemd/system/pixelmill.service)
ctl=(as_service pixelmill ctl --control /run/pixelmill/control.sock)
serve() {
    setpriv --reuid pixelmill --regid pixelmill --init-groups env XDG_CACHE_HOME=/var/cache/pixelmill \
        RUNTIME_DIRECTORY=/run/pixelmill STATE_DIRECTORY=/var/lib/pixelmill "${command[@]}" &
    for _ in {1..60}; do
        "${ctl[@]}" status "$1" --json 2>/dev/null | grep -q '"live"' && return 0
        sleep 1
    done
    return 1
}
serve example
# shellcheck disable=SC2016 # Perl's variables.
perl -MIO::Socket::UNIX -e 'read(IO::Socket::UNIX->new($ARGV[0]), $magic, 4); exit($magic ne "PXMF")' /run/pixelmill/example.sock
"${ctl[@]}" add kept test: -f invert
kill $! && wait $!

echo "== an upgrade keeps the config and the state"
echo "# mine" >>/etc/pixelmill/pixelmill.toml
dpkg-deb --raw-extract "$package" /tmp/next
sed -i '/^Version:/ s/$/.1/' /tmp/next/DEBIAN/control
dpkg-deb --build /tmp/next /tmp/next.deb >/dev/null
apt-get install -qq /tmp/next.deb >/dev/null
grep -q '^# mine' /etc/pixelmill/pixelmill.toml
serve kept
kill $! && wait $!

echo "== a purge keeps the recordings"
apt-get purge -qq pixelmill >/dev/null
[[ -s filtered.mp4 && ! -e /etc/pixelmill && ! -e /usr/bin/pixelmill ]]
echo "The package works."
