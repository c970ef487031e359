# *.corp,.example.com:6443,10.0.0.0/8,[::2]:443,fd00::/8
apiVersion: v1
kind: Config
current-context: a
contexts: [{name: a, context: {cluster: a, user: a}}]
clusters: [{name: a, cluster: {server: "https://api.corp:6443", proxy-url: "socks5://u:p%40@proxy:1080"}}]
users:
  - name: a
    user:
      auth-provider:
        name: oidc
        config: {client-id: a, idp-issuer-url: "https://issuer.example.com", id-token: a.e30.c, refresh-token: r}
