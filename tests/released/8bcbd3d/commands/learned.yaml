---
apiVersion: holdfast.dev/v1
kind: Config
operators:
- name: learned-database.example.com
  owner:
    group: example.com
    kind: Database
  links:
  - from: /spec/server/nodeSelector
    to: nodeSelector
    kinds:
    - DaemonSet
    names:
    - '{owner}-server'
    seen:
      shop/moved:
        pool: a
      shop/emptied:
        pool: a
      shop/steady:
        pool: a
  - from: /spec/server/image
    to: image
    kinds:
    - DaemonSet
    names:
    - '{owner}-server'
    containers:
    - server
    seen:
      shop/moved: example.com/server:1
      shop/emptied: example.com/server:1
      shop/steady: example.com/server:1
  - from: /spec/processor/priorityClassName
    to: priorityClassName
    kinds:
    - Deployment
    names:
    - '{owner}-flows'
    tentative: true
    seen:
      shop/moved: a-priority
