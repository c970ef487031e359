# A config that asks for agents on every tainted node where they can run.
apiVersion: holdfast.dev/v1
kind: Config
rules:
  toleration: {taints: ["*"]}
