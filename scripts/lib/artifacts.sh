# shellcheck shell=bash
# The steps of scripts/release, which sets the variables that they read.
# shellcheck disable=SC2154

declare -A triplets=([amd64]=x86_64-linux-gnu [arm64]=aarch64-linux-gnu)

# pack FOLDER MEMBER...: prints a tar archive that depends only on the files' contents and modes.
pack() {
  tar --create --sort=name --mtime="@$SOURCE_DATE_EPOCH" --owner=0 --group=0 --numeric-owner \
    --format=ustar --directory "$@"
}

build_program() {
  local architecture=$1 triplet=${triplets[$1]} sysroot='' cross=()
  if [ "$architecture" != "$native" ]; then
    sysroot=$(realpath .tools)/sysroot-$architecture
    need_packages "gcc-${triplet//_/-}"
    need_sysroot "$architecture" "$sysroot"
    local -x PKG_CONFIG_LIBDIR=$sysroot/usr/lib/$triplet/pkgconfig:$sysroot/usr/share/pkgconfig
    cross=(-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_C_COMPILER="$triplet-gcc" -DCMAKE_SYSROOT="$sysroot"
      -DCMAKE_EXE_LINKER_FLAGS="-B$sysroot/usr/lib/$triplet -Wl,-rpath-link,$sysroot/lib/$triplet:$sysroot/usr/lib/$triplet")
    local -x PKG_CONFIG_SYSROOT_DIR=$sysroot
  fi
  say "Building for $architecture"
  cmake -S . -B "$builds/$architecture" -DCMAKE_INSTALL_PREFIX=/usr -DCMAKE_SKIP_RPATH=ON \
    "${cross[@]}" --log-level=WARNING >/dev/null
  cmake --build "$builds/$architecture" --target holdfast --parallel "$(nproc)" >/dev/null
  scripts/stage-image "$builds/$architecture/holdfast" "$work/$architecture" "$sysroot"
}

# Syft's own time and random name are replaced, so that the image can be reproduced.
write_sbom() {
  local architecture=$1 sbom=$out/holdfast-$version-linux-$1.spdx.json
  SYFT_CHECK_FOR_APP_UPDATE=false SYFT_FILE_METADATA_SELECTION=none \
    syft scan --quiet "dir:$work/$architecture" --base-path "$work/$architecture" \
    --override-default-catalogers dpkg-db-cataloger --source-name holdfast \
    --source-version "$version" --output spdx-json |
    jq --sort-keys --arg created "$created" --arg name "$downloads/${sbom##*/}" \
      '.creationInfo.created = $created | .documentNamespace = $name | del(.files)
       | .relationships |= (map(select(tostring | contains("SPDXRef-File") | not)) | sort)' >"$sbom"
  install -m 644 "$sbom" "$work/$architecture/usr/share/doc/holdfast/sbom.spdx.json"
}

add_to_image() {
  local architecture=$1 image=$work/image:$1
  if [ ! -d "$work/image" ]; then umoci init --layout "$work/image"; fi
  find "$work/$architecture" -exec touch --date="@$SOURCE_DATE_EPOCH" {} +
  umoci new --image "$image"
  umoci insert --rootless --image "$image" --history.created "$created" \
    --history.created_by scripts/release "$work/$architecture" /
  umoci config --image "$image" --no-history --created "$created" --os linux \
    --architecture "$architecture" --config.user 65532:65532 --config.entrypoint /usr/bin/holdfast \
    --config.label org.opencontainers.image.title=Holdfast \
    --config.label org.opencontainers.image.licenses=Apache-2.0 \
    --config.label org.opencontainers.image.version="$version" \
    --config.label org.opencontainers.image.source="$homepage"
}

# containerd stores a name as it is given, and looks for it in full: with the default domain.
full_image_name() {
  local name=$1
  if [[ ! $name =~ ^(localhost|[^/]*[.:][^/]*)/ ]]; then name=docker.io/$name; fi
  if [[ $name =~ ^(index\.)?(docker\.io)/(.*/)?([^/]*)$ ]]; then
    name=${BASH_REMATCH[2]}/${BASH_REMATCH[3]:-library/}${BASH_REMATCH[4]}
  fi
  echo "$name"
}

# Docker's classic store reads only this, and holds one processor's image under a tag. The first
# gets the version as its tag, and each gets VERSION-ARCH.
write_docker_manifest() {
  local layout=$1 index=$2 name=$3 architecture digest
  jq --raw-output '.manifests[] | "\(.platform.architecture) \(.digest)"' "$index" |
    while read -r architecture digest; do
      jq --arg tag "$name-$architecture" 'def blob: "blobs/" + (.digest | sub(":"; "/"));
        {Config: (.config | blob), RepoTags: [$tag], Layers: [.layers[] | blob]}' \
        "$layout/blobs/${digest/://}"
    done | jq --slurp --arg name "$name" 'sort_by(.RepoTags) | .[0].RepoTags += [$name]'
}

# umoci has a tag for each processor. This puts them in one index, under the version.
pack_image() {
  local layout=$work/image index=$work/index.json digest name
  name=$(full_image_name "$image"):$version
  umoci gc --layout "$layout"
  jq --compact-output '{schemaVersion: 2, mediaType: "application/vnd.oci.image.index.v1+json",
    manifests: [.manifests[] | {mediaType, digest, size, platform:
      {os: "linux", architecture: .annotations["org.opencontainers.image.ref.name"]}}]}' \
    "$layout/index.json" >"$index"
  digest=$(sha256sum <"$index" | cut -d ' ' -f 1)
  cp "$index" "$layout/blobs/sha256/$digest"
  jq --arg digest "sha256:$digest" --argjson size "$(stat -c %s "$index")" --arg version "$version" \
    --arg name "$name" \
    '{schemaVersion, manifests: [{mediaType, digest: $digest, size: $size, annotations: {
      "org.opencontainers.image.ref.name": $version,
      "io.containerd.image.name": $name}}]}' "$index" >"$layout/index.json"
  write_docker_manifest "$layout" "$index" "$name" >"$layout/manifest.json"
  chmod -R u=rwX,go=rX "$layout"
  pack "$layout" oci-layout index.json manifest.json blobs >"$out/holdfast-$version-image.tar"
}

# It holds no links, which krew refuses.
pack_cli() {
  local architecture=$1 staged=$work/$1 name=holdfast-$version-linux-$1
  local folder=$work/$name
  install -D -m 755 packaging/launcher.sh "$folder/holdfast"
  install -m 644 LICENSE "$folder/LICENSE"
  install -D -m 755 "$staged/usr/bin/holdfast" "$folder/lib/holdfast"
  find "$staged" -name 'lib*.so*' -type f -exec install -m 644 -t "$folder/lib" {} +
  find "$staged" -name 'ld-linux*' -type f -exec install -m 755 {} "$folder/lib/ld.so" ';'
  cp -r "$staged/usr/share/doc" "$folder/licenses"
  pack "$work" "$name" | gzip --no-name >"$out/$name.tar.gz"
}

pack_deb() {
  cpack --config "$builds/$native/CPackConfig.cmake" -B "$work/deb" >/dev/null
  cp "$work"/deb/*.deb "$out"
}

# Helm stamps the present time on each file, so its archive is packed again.
pack_chart() {
  local chart=$work/chart
  mkdir -p "$chart/unpacked"
  cp -rL charts/holdfast "$chart/holdfast"
  sed -i "s|^  repository: holdfast$|  repository: $image|" "$chart/holdfast/values.yaml"
  helm package "$chart/holdfast" --destination "$chart" >/dev/null
  tar --extract --file "$chart/holdfast-$version.tgz" --directory "$chart/unpacked"
  (cd "$chart/unpacked" && find holdfast -type f | sort) | pack "$chart/unpacked" --files-from - |
    gzip --no-name >"$out/holdfast-$version.tgz"
}

write_krew_manifest() {
  local architecture name
  cat <<END
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: holdfast
spec:
  version: v$version
  homepage: $homepage
  shortDescription: Find where workloads differ from their owners
  description: |
    Says which operator is not doing what its custom resource says, which node
    agents are missing from nodes, and which roles have lost their rights.
  platforms:
END
  for architecture; do
    name=holdfast-$version-linux-$architecture
    cat <<END
    - selector:
        matchLabels: {os: linux, arch: $architecture}
      uri: $downloads/$name.tar.gz
      sha256: "$(sha256sum <"$out/$name.tar.gz" | cut -d ' ' -f 1)"
      files:
        - {from: $name/*, to: .}
      bin: holdfast
END
  done
}
