# Publishes the artifacts of scripts/release for a tag such as v0.2.0. See docs/releases.md.
name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: write
  packages: write
jobs:
  release:
    runs-on: ubuntu-24.04
    # The artifacts hold this system's libraries.
    container: debian:12
    defaults:
      run:
        shell: bash
    env:
      REGISTRY: ${{ vars.REGISTRY }}
    steps:
      - name: Install tools
        run: |
          apt-get update
          apt-get install -y --no-install-recommends git ca-certificates curl bzip2 gh skopeo
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: release
          create-args: kubernetes-helm syft=1
          init-shell: none
          micromamba-root-path: /opt/conda
      - name: Make the artifacts
        run: |
          git config --global --add safe.directory "$PWD"
          echo /opt/conda/envs/release/bin >>"$GITHUB_PATH"
          image=${REGISTRY:+$REGISTRY/${GITHUB_REPOSITORY,,}}
          PATH=$PATH:/opt/conda/envs/release/bin \
            scripts/release --repository "$GITHUB_REPOSITORY" --image "${image:-holdfast}"
          if [ ! -e "dist/holdfast-${GITHUB_REF_NAME#v}.tgz" ]; then
            echo "The tag $GITHUB_REF_NAME is not the version in CMakeLists.txt." >&2
            exit 1
          fi
      - name: Push the image and the chart
        if: env.REGISTRY != ''
        env:
          LOGIN: ${{ vars.REGISTRY_USER || github.actor }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD || github.token }}
        run: |
          version=${GITHUB_REF_NAME#v} image=$REGISTRY/${GITHUB_REPOSITORY,,}
          skopeo login --username "$LOGIN" --password-stdin "$REGISTRY" <<<"$PASSWORD"
          skopeo copy --all "oci-archive:dist/holdfast-$version-image.tar" "docker://$image:$version"
          helm registry login --username "$LOGIN" --password-stdin "$REGISTRY" <<<"$PASSWORD"
          helm push "dist/holdfast-$version.tgz" "oci://$image/charts"
      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --generate-notes
