apiVersion: v2
name: holdfast
description: An admission webhook that keeps what operators manage true to its owner
type: application
version: 0.2.0
appVersion: 0.2.0
keywords: [admission, operator, daemonset, rbac]
annotations:
  artifacthub.io/license: Apache-2.0
