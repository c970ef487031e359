# shellcheck shell=bash
# Debian's libraries for another processor, unpacked into a folder. Source it after setup.sh.

# need_sysroot ARCHITECTURE FOLDER: it uses this machine's apt sources, and changes nothing outside.
need_sysroot() {
  local architecture=$1 root=$2 work=$2.partial archive name
  if [ -d "$root" ]; then return; fi
  say "Unpacking Debian's libraries for $architecture into $root"
  rm -rf "$work"
  mkdir -p "$work"/{lists/partial,cache/archives/partial,root/var/lib/dpkg/info}
  local database=$work/root/var/lib/dpkg
  touch "$database/status"
  local apt=(apt-get -qq -o APT::Architecture="$architecture" -o APT::Architectures="$architecture"
    -o Dir::State::lists="$work/lists" -o Dir::State::status="$database/status"
    -o Dir::State::extended_states="$work/states" -o Dir::Cache="$work/cache"
    -o APT::Sandbox::User="$(id -un)")
  "${apt[@]}" update
  "${apt[@]}" install --download-only --no-install-recommends libc6-dev "${LIBRARY_PACKAGES[@]}"
  for archive in "$work"/cache/archives/*.deb; do
    # As much of dpkg's records as scripts/stage-image reads.
    name=$(dpkg-deb --field "$archive" Package)
    dpkg-deb --vextract "$archive" "$work/root" | sed 's|^\.||; s|/$||; /^$/d' >"$database/info/$name.list"
    dpkg-deb --field "$archive" | sed '1a Status: install ok installed' >>"$database/status"
    echo >>"$database/status"
  done
  # An absolute link would lead out of the folder.
  find "$work/root" -lname '/*' -print0 | while IFS= read -r -d '' link; do
    ln -sfnr "$work/root$(readlink "$link")" "$link"
  done
  mv "$work/root" "$root"
  rm -rf "$work"
}
