---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tenant-operator
rules:
- apiGroups:
  - ""
  resources:
  - namespaces
  - resourcequotas
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - ""
  - apps
  resources:
  - events
  - pods
  - replicasets
  verbs:
  - list
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - tenancy.example.com
  resources:
  - tenants
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - tenancy.example.com
  resources:
  - tenants/finalizers
  - tenants/status
  verbs:
  - update
