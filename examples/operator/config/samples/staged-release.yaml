apiVersion: fleet.example.com/v1alpha1
kind: Release
metadata:
  name: web
spec:
  targetSelectors:
  - {members: {matchLabels: {web: "yes"}}, namespace: default}
  rollout:
    onFailure: RollBack
    stages:
    - name: canary
      selector: {matchLabels: {ring: canary}}
    - name: prod
      selector: {matchLabels: {ring: prod}}
      requireApproval: true
  delivery:
    onDelete: Remove
    assessment:
      stabilizationWindow: 3s # The default is 5m.
      pollInterval: 2s        # The default is 1m.
      validityWindow: 30s     # The default is 30m.
  manifests:
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: web
    spec:
      selector:
        matchLabels: {app: web}
      template:
        metadata:
          labels: {app: web}
        spec:
          containers:
          - {name: web, image: "nginx:1.29"}
