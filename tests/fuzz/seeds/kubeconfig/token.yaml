apiVersion: v1
kind: Config
current-context: a
contexts: [{name: a, context: {cluster: a, user: a}}]
clusters:
  - name: a
    cluster: {server: "https://127.0.0.1:1", insecure-skip-tls-verify: true, tls-server-name: a, proxy-url: "socks5://127.0.0.1:2"}
users:
  - name: a
    user: {token: t, tokenFile: token, as: alice, as-uid: u, as-groups: [g], as-user-extra: {"a/b": [c]}}
  - name: b
    user: {client-certificate-data: YQ==, client-key: key.pem, username: b, auth-provider: {name: oidc}}
