#!/usr/bin/env bash
# A real Kubernetes control plane on loopback, with no kubelet. Several can run at once.
#
#   control-plane.sh up DIR
#   control-plane.sh restart DIR [PROGRAM]   default: kube-apiserver; its address and data stay
#   control-plane.sh down DIR
#
# DIR gets a log for each program and three kubeconfigs: admin (system:masters), alice (a
# cluster-admin with a token) and bob (one with a certificate, signed by client-ca.crt).
# etcd, kube-apiserver, kubectl and openssl must be on PATH. kube-controller-manager and
# kube-scheduler run if they are too. APISERVER_FLAGS adds flags.
set -euo pipefail

usage() {
  echo "usage: $0 up DIR | restart DIR [PROGRAM] | down DIR" >&2
  exit 2
}

# Three ports in a row, below the range that outgoing connections use.
free_ports() {
  local first taken
  while :; do
    first=$((20000 + RANDOM % 4000 * 3))
    taken=$(printf ':(%04X|%04X|%04X) ' "$first" $((first + 1)) $((first + 2)))
    if ! grep -Eqs "$taken" /proc/net/tcp /proc/net/tcp6; then
      echo "$first"
      return
    fi
  done
}

write_kubeconfig() {
  cat >"$1.kubeconfig" <<END
apiVersion: v1
kind: Config
clusters: [{name: local, cluster: {server: "https://127.0.0.1:$port", certificate-authority: certs/apiserver.crt}}]
users: [{name: $1, user: {$2}}]
contexts: [{name: local, context: {cluster: local, user: $1}}]
current-context: local
END
}

add_token_user() {
  local token
  token=$(openssl rand -hex 16)
  echo "$token,$2,$1${3:+,$3}" >>tokens.csv
  write_kubeconfig "$1" "token: \"$token\""
}

write_credentials() {
  local key
  for key in sa client-ca bob; do
    openssl ecparam -name prime256v1 -genkey -noout -out "$key.key"
  done
  openssl req -x509 -key client-ca.key -subj /CN=client-ca -days 365 -out client-ca.crt
  openssl req -new -key bob.key -subj /O=admins/CN=bob |
    openssl x509 -req -CA client-ca.crt -CAkey client-ca.key -set_serial 1 -days 365 \
      -extfile <(echo extendedKeyUsage=clientAuth) -out bob.crt 2>openssl.log
  write_kubeconfig bob "client-certificate: bob.crt, client-key: bob.key"
  : >tokens.csv
  add_token_user admin admin system:masters
  add_token_user alice alice admins
  add_token_user controller-manager system:kube-controller-manager
  add_token_user scheduler system:kube-scheduler
}

start() {
  local etcd=http://127.0.0.1:$((port + 1)) flags=() extra=()
  case $1 in
  etcd)
    flags=(--data-dir etcd --listen-client-urls "$etcd" --advertise-client-urls "$etcd"
      --listen-peer-urls "http://127.0.0.1:$((port + 2))")
    ;;
  kube-apiserver)
    read -ra extra <<<"${APISERVER_FLAGS:-}"
    # Services get loopback addresses, so a local process can listen on one; deriving the range
    # from the port keeps control planes apart. The API server would refuse to publish its own
    # loopback address as an endpoint, and would taint a Node made by hand as not ready.
    flags=(--etcd-servers "$etcd" --cert-dir certs --secure-port "$port"
      --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --endpoint-reconciler-type none
      --service-cluster-ip-range "127.$((port / 256)).$((port % 256)).0/24"
      --disable-admission-plugins TaintNodesByCondition
      --service-account-key-file sa.key --service-account-signing-key-file sa.key
      --service-account-issuer https://kubernetes.default.svc
      --token-auth-file tokens.csv --client-ca-file client-ca.crt
      --authorization-mode "Node,RBAC" --allow-privileged "${extra[@]}")
    ;;
  kube-controller-manager)
    # Without node-lifecycle, a Node that no kubelet reports for stays usable.
    flags=(--kubeconfig controller-manager.kubeconfig --use-service-account-credentials
      --service-account-private-key-file sa.key --root-ca-file certs/apiserver.crt
      --leader-elect=false --secure-port 0 --controllers '*,-node-lifecycle-controller'
      --kube-api-qps 200 --kube-api-burst 400)
    ;;
  kube-scheduler) flags=(--kubeconfig scheduler.kubeconfig --leader-elect=false --secure-port 0) ;;
  *) usage ;;
  esac
  # In a session of its own, so that Ctrl-C leaves it to whoever started it to clean up in order.
  setsid "$1" "${flags[@]}" </dev/null >>"$1.log" 2>&1 &
  echo $! >"$1.pid"
}

# A recorded id may since have gone to another process; ours work in DIR.
running() {
  [ -f "$1.pid" ] && [ "/proc/$(<"$1.pid")/cwd" -ef . ]
}

stop() {
  if running "$1"; then
    kill -KILL "$(<"$1.pid")"
    # Its port is free only once every thread has ended.
    while grep -qs '^State:[[:space:]]*[^Z[:space:]]' "/proc/$(<"$1.pid")"/task/*/status; do
      sleep 0.05
    done
  fi
  rm -f "$1.pid"
}

stop_all() {
  local program
  for program in kube-scheduler kube-controller-manager kube-apiserver etcd; do
    stop "$program"
  done
  rm -rf etcd certs
}

admin() {
  kubectl --kubeconfig admin.kubeconfig --cache-dir cache --request-timeout 10s "$@"
}

wait_until_ready() {
  local deadline=$((SECONDS + 120))
  until admin get --raw /readyz >/dev/null 2>&1; do
    if ((SECONDS > deadline)) || ! running etcd || ! running kube-apiserver; then
      echo "The API server did not become ready:" >&2
      tail -n 5 etcd.log kube-apiserver.log >&2
      return 1
    fi
    sleep 0.25
  done
}

up() {
  if running etcd; then
    echo "$PWD holds a running control plane: take it down first" >&2
    exit 1
  fi
  trap stop_all EXIT
  port=$(free_ports)
  echo "$port" >port
  write_credentials
  start etcd
  start kube-apiserver
  wait_until_ready
  local program
  for program in kube-controller-manager kube-scheduler; do
    if command -v "$program" >/dev/null; then start "$program"; fi
  done
  admin create clusterrolebinding admins --clusterrole cluster-admin --group admins >/dev/null
  trap - EXIT
  printf 'export KUBECONFIG=%q\n' "$PWD/admin.kubeconfig"
}

[ $# -ge 2 ] || usage
umask 077
case $1 in
up)
  mkdir -p "$2"
  cd "$2"
  up
  ;;
restart)
  cd "$2"
  port=$(<port)
  stop "${3:-kube-apiserver}"
  start "${3:-kube-apiserver}"
  wait_until_ready
  ;;
down)
  cd "$2"
  if [ -f port ]; then stop_all; fi
  ;;
*) usage ;;
esac
