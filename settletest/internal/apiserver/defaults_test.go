package apiserver_test

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// richPodSpec has each part of a pod that gets defaults.
	richPodSpec = `{serviceAccountName: a,
		initContainers: [{name: i, image: "host:1/a", resources: {limits: {cpu: 1}}}],
		containers: [
			{name: a, image: "a:1", ports: [{containerPort: 1}], env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}],
				livenessProbe: {httpGet: {port: 1}}, readinessProbe: {grpc: {port: 1}, periodSeconds: 2},
				resources: {limits: {cpu: 2000m, memory: 1Gi}, requests: {cpu: 1}}},
			{name: b, image: "a:latest"},
			{name: c, image: "a@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"}],
		volumes: [{name: a}, {name: b, secret: {secretName: a}}, {name: c, configMap: {name: a}}, {name: d, hostPath: {path: /a}},
			{name: e, downwardAPI: {}}, {name: f, projected: {sources: [{serviceAccountToken: {path: a}}]}}]}`
	selectedTemplate = `selector: {matchLabels: {a: a}}, template: {metadata: {labels: {a: a}}, spec: {containers: [{name: a, image: a}]}}`
	jobTemplate      = `template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}`
	claimSpec        = `spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`
)

func defaults(s *session) {
	s.only = []string{"metadata.labels", "metadata.generation", "spec", "template", "status", "subjects", "roleRef"}
	for i, c := range [][2]string{
		{"PodTemplate", "template: {spec: " + richPodSpec + "}"},
		{"Deployment", "spec: {" + selectedTemplate + "}"},
		{"Deployment", "spec: {replicas: 0, strategy: {type: Recreate}, " + selectedTemplate + "}"},
		{"ReplicaSet", "spec: {" + selectedTemplate + "}"},
		{"StatefulSet", "spec: {volumeClaimTemplates: [{metadata: {name: a}, " + claimSpec + "}], " + selectedTemplate + "}"},
		{"StatefulSet", "spec: {updateStrategy: {type: RollingUpdate}, " + selectedTemplate + "}"},
		{"DaemonSet", "spec: {" + selectedTemplate + "}"},
		{"Job", "spec: {" + jobTemplate + "}"},
		{"Job", "metadata: {labels: {a: a}}, spec: {parallelism: 2, " + jobTemplate + "}"},
		{"CronJob", "spec: {schedule: '@daily', jobTemplate: {spec: {" + jobTemplate + "}}}"},
		{"PersistentVolumeClaim", claimSpec},
		{"RoleBinding", "roleRef: {kind: Role, name: a}, subjects: [{kind: User, name: a}, {kind: ServiceAccount, name: a}]"},
		{"NetworkPolicy", "spec: {egress: [{ports: [{port: 1}]}]}"},
	} {
		u := s.object(c[0], fmt.Sprint("a", i), c[1])
		s.create("create a "+c[0], u)
		s.note("write the same again", s.Update(s.Context(), u))
	}
	// Admission adds more to a pod, such as tolerations.
	s.only = []string{"spec.containers", "spec.initContainers", "spec.enableServiceLinks"}
	s.create("create a Pod", s.object("Pod", "a", "spec: "+richPodSpec))

	s.only, s.managers = []string{"metadata.generation"}, true
	s.create("a creator owns the defaults", s.object("Deployment", "b", "spec: {"+selectedTemplate+"}"))
	for range 2 {
		s.apply("an applier does not", "one", s.object("StatefulSet", "b", "spec: {"+selectedTemplate+"}"))
		s.apply("nor what the server chooses", "one", s.object("Service", "b", "spec: {ports: [{port: 1}]}"))
	}
}

func services(s *session) {
	s.only = []string{"spec"}
	for i, spec := range []string{
		"{ports: [{port: 1}]}",
		"{clusterIP: None, selector: {a: a}, sessionAffinity: ClientIP}",
		"{type: NodePort, ports: [{port: 1, targetPort: web}]}",
		"{type: LoadBalancer, ports: [{port: 1}]}",
		"{type: ExternalName, externalName: a.example}",
	} {
		u := s.object("Service", fmt.Sprint("a", i), "spec: "+spec)
		made := s.create("create "+spec, u)
		s.update("write the same again", u)
		if i == 3 {
			s.update("change its address", s.with(s.with(made, "spec.clusterIP", "None"), "spec.clusterIPs", []any{"None"}))
			s.patch("change its type", made, types.MergePatchType, `{"spec": {"type": "ClusterIP"}}`)
		}
	}
}

func gracefulDeletion(s *session) {
	s.only = []string{"metadata.deletionGracePeriodSeconds", "metadata.generation"}
	pod := func(name, metadata string) *object {
		return s.create("create a pod on a node", s.with(s.object("Pod", name, "metadata: {"+metadata+"}, spec: "+fmt.Sprintf(podSpec, "Always")), "spec.nodeName", "n"))
	}
	u := pod("a", "")
	s.delete("delete it", u)
	u = s.get("get", u)
	s.note("its deletionTimestamp is ahead", time.Until(u.GetDeletionTimestamp().Time) > 0)
	s.update("update it", s.with(u, "metadata.labels.a", "1"))
	for _, grace := range []client.GracePeriodSeconds{60, 20, 0} {
		s.delete(fmt.Sprint("delete it within ", grace), u, grace)
		s.get("get", u)
	}

	u = pod("b", "finalizers: [a.io/a]")
	s.delete("delete one with a finalizer", u)
	s.patch("remove that", u, types.MergePatchType, `{"metadata": {"finalizers": null}}`)
	s.get("get", u)

	u = s.updateStatus("let it end", s.with(pod("c", ""), "status.phase", "Succeeded"))
	s.delete("delete it", u)
	s.get("get", u)
}
