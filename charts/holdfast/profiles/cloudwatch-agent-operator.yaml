# Read from aws/amazon-cloudwatch-agent-operator at a8d766c3.
# Its merge skips an empty list, so it leaves a catch-all alone while the owner lists none.
apiVersion: holdfast.dev/v1
kind: Config
operators:
  - name: cloudwatch-agent-operator
    owner:
      group: cloudwatch.aws.amazon.com
      kind: AmazonCloudWatchAgent
      resource: amazoncloudwatchagents
    nodeSelector: /spec/nodeSelector
    tolerations: /spec/tolerations
