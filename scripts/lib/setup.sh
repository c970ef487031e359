# shellcheck shell=bash
# Set-up that the scripts share. Source it from the top of the checkout.

# Debian's own, since another python3 on PATH would not see the python3-* packages.
PYTHON=${PYTHON:-/usr/bin/python3}
export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}
LIBRARY_PACKAGES=(libjson-c-dev libyaml-dev libgnutls28-dev libcurl4-gnutls-dev libmicrohttpd-dev)

say() {
  printf '==> %s\n' "$*" >&2
}

# Installs those of the named Debian packages that are missing.
need_packages() {
  local package missing=() sudo=()
  if ! command -v apt-get >/dev/null; then
    say "This is not Debian or Ubuntu. Assuming that you have the equivalents of: $*"
    return
  fi
  for package; do
    if ! dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed; then
      missing+=("$package")
    fi
  done
  if [ ${#missing[@]} -eq 0 ]; then return; fi
  if [ "$(id -u)" -ne 0 ]; then
    if ! command -v sudo >/dev/null; then
      say "There is no sudo. As root, run: apt-get install ${missing[*]}"
      return 1
    fi
    sudo=(sudo)
  fi
  say "Installing with apt-get: ${missing[*]}"
  # The lock is for scripts that run side by side.
  flock "${BASH_SOURCE[0]}" "${sudo[@]}" apt-get update -qq
  flock "${BASH_SOURCE[0]}" "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -q --no-install-recommends "${missing[@]}"
}

# As need_packages, along with all that building Holdfast takes.
need_build_packages() {
  need_packages gcc libc6-dev cmake ninja-build pkg-config "${LIBRARY_PACKAGES[@]}" "$@"
}

# conda_install NAME PACKAGE...: makes .tools/NAME, or fails and leaves none.
conda_install() {
  local prefix=$PWD/.tools/$1 conda
  shift
  for conda in micromamba mamba conda; do
    if command -v "$conda" >/dev/null; then
      say "Installing from conda-forge into $prefix, with $conda: $*"
      rm -rf "$prefix"
      flock "$PWD/scripts/lib" "$conda" create -y -q -p "$prefix" --override-channels -c conda-forge "$@" >&2 && return
      rm -rf "$prefix"
      say "$conda could not install them."
      return 1
    fi
  done
  say "There is no micromamba, mamba or conda to install: $*"
  return 1
}

# need_conda_program NAME PACKAGE: puts it on PATH, from .tools/NAME unless it is there already.
need_conda_program() {
  PATH=$PATH:$PWD/.tools/$1/bin
  command -v "$1" >/dev/null || conda_install "$@"
}

# Fails if one of the named programs is nowhere that tests/harness/programs.py looks, and
# cannot be installed.
need_kubernetes() {
  local program path=${KUBEBUILDER_ASSETS:+$KUBEBUILDER_ASSETS:}$PATH:$PWD/.tools/kubernetes/bin
  for program; do
    if ! PATH=$path command -v "$program" >/dev/null; then
      say "$program is not in KUBEBUILDER_ASSETS or PATH."
      conda_install kubernetes kubernetes-server=1.34.3 kubernetes-client=1.34.3 kubernetes-helm etcd
      return
    fi
  done
}

# Unpacks promtool into .tools/, because installing Debian's prometheus would start its service.
need_promtool() {
  local folder=$PWD/.tools/prometheus package=prometheus
  if PATH=$PATH:$folder/usr/bin command -v promtool >/dev/null; then return; fi
  command -v apt-get >/dev/null || return
  # Newer releases package it by itself.
  if apt-cache show promtool 2>/dev/null | grep -q '^Package:'; then package=promtool; fi
  say "Unpacking Debian's $package into $folder"
  mkdir -p "$folder"
  (cd "$folder" && apt-get download -qq "$package" && dpkg-deb -x "$package"_*.deb . && rm ./*.deb)
}

# Puts libmicrohttpd 1.0, with nothing else of its environment, in .tools/microhttpd/alone.
need_newer_microhttpd() {
  local folder=$PWD/.tools/microhttpd
  if [ -e "$folder/alone/libmicrohttpd.so.12" ]; then return; fi
  conda_install microhttpd libmicrohttpd=1.0.10 &&
    install -D "$folder/lib/libmicrohttpd.so.12" "$folder/alone/libmicrohttpd.so.12"
}

need_open_tofu() {
  [ -x .tools/tofu/bin/tofu ] || conda_install tofu opentofu=1.11 terraform-provider-kubernetes=3.1
}

# Helm 3 patches where Helm 4 applies on the server, so some tests run both.
need_helm_3() {
  [ -x .tools/helm3/bin/helm ] || conda_install helm3 kubernetes-helm=3
}
