#!/bin/sh
# Starts Holdfast with the loader and the libraries beside it, so that it needs none of this system's.
here=$(dirname "$(readlink -f "$0")")

# For a kubeconfig that names no certificate authority. Each distribution has its own place.
for bundle in /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt \
  /etc/ssl/ca-bundle.pem /etc/ssl/cert.pem; do
  if [ -z "${SSL_CERT_FILE:-}" ] && [ -r "$bundle" ]; then export SSL_CERT_FILE="$bundle"; fi
done

exec "$here/lib/ld.so" --library-path "$here/lib" "$here/lib/holdfast" "$@"
