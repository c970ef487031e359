current-context: a
contexts: [{name: a, context: {cluster: a, user: a}}]
clusters:
  - name: a
    cluster:
      server: 127.0.0.1:1
      extensions: [{name: client.authentication.k8s.io/exec, extension: {a: 1}}]
  - name: b
    cluster: {server: "http://127.0.0.1:1", certificate-authority: ca.crt, certificate-authority-data: YQ==}
users:
  - name: a
    user:
      exec:
        apiVersion: client.authentication.k8s.io/v1
        command: ./never-run
        args: [a]
        env: [{name: A, value: b}]
        installHint: none
        interactiveMode: Never
        provideClusterInfo: true
