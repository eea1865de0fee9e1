# What the operator needs on a member to deliver the sample. Whoever may write a
# Release acts with these rights, so add only the kinds that you deliver. You can
# bind the role in just the namespaces that are targets.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fleet-member
rules:
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [apps]
  resources: [deployments]
  verbs: [get, list, watch, create, patch, delete]
# These let it say why a Deployment is not healthy.
- apiGroups: ["", apps]
  resources: [pods, events, replicasets]
  verbs: [list]
# This lets it see that a delete takes no volume with it.
- apiGroups: [""]
  resources: [persistentvolumeclaims]
  verbs: [list]
