---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: releases.fleet.example.com
spec:
  group: fleet.example.com
  names:
    kind: Release
    listKind: ReleaseList
    plural: releases
    singular: release
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.rollout.revision
      name: Revision
      type: string
    - jsonPath: .status.rollout.phase
      name: Phase
      type: string
    - jsonPath: .status.summary
      name: Progress
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Release rolls manifests over namespaces of member clusters. Deleting it, or
          one of its targets, leaves the delivered objects in place.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: ReleaseSpec says what goes where, and how carefully.
            properties:
              delivery:
                description: Delivery applies to each target. A change to it reaches
                  them all at once.
                properties:
                  adoption:
                    description: Adoption is IfUnchanged, the default, or Always.
                    enum:
                    - IfUnchanged
                    - Always
                    type: string
                  assessment:
                    description: |-
                      Assessment decides whether a change worked. With no rollout, alerts or
                      metric rules, its stabilizationWindow defaults to 0.
                    properties:
                      asyncPropagation:
                        description: |-
                          AsyncPropagation estimates how long the change takes to reach its target.
                          That timer is used when there is no evidence of whether it has.
                        properties:
                          builtInGroups:
                            description: |-
                              BuiltInGroups are API groups that need no operator delay, besides those
                              of Kubernetes itself. Names match exactly.
                            items:
                              maxLength: 253
                              type: string
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: set
                          gitOpsSyncDelay:
                            description: |-
                              GitOpsSyncDelay is the wait for a target that a GitOps tool manages.
                              It overrides a preset, and 0 turns the stage off. The default is 3m.
                            pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                            type: string
                          operatorReconcileDelay:
                            description: |-
                              OperatorReconcileDelay is the wait for a target whose API group is not
                              built in. It overrides a preset, and 0 turns the stage off. The default is 1m.
                            pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                            type: string
                          presets:
                            description: Presets name typical delays, at most one
                              for each stage.
                            items:
                              description: Preset names the typical delay of one stage,
                                or of both.
                              enum:
                              - ArgoCDPolling
                              - ArgoCDWebhook
                              - Flux
                              - ComplexOperator
                              - SimpleReload
                              - LocalCluster
                              type: string
                            maxItems: 2
                            type: array
                            x-kubernetes-list-type: set
                        type: object
                      consecutivePasses:
                        description: |-
                          ConsecutivePasses is how many looks in a row must pass for the verdict
                          Effective. The default is 1.
                        format: int32
                        minimum: 1
                        type: integer
                      failureLimit:
                        description: |-
                          FailureLimit is how many failed looks are tolerated in all; one more gives
                          the verdict Ineffective. A target that is still Progressing, or an alert
                          that may yet clear, uses none of them. The default is 0.
                        format: int32
                        minimum: 0
                        type: integer
                      metrics:
                        description: Metrics are the rules that judge metrics. All
                          must be good for a look to pass.
                        items:
                          description: |-
                            MetricRule says what a change may do to one metric. With only a name, the
                            metric may rise by half of what it was under the last good revision.
                          properties:
                            absoluteMargin:
                              allOf:
                              - pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              - pattern: ^[^eE]*([eE][+-]?[0-9]{1,3}|Ei?)?$
                              anyOf:
                              - type: integer
                              - type: string
                              description: |-
                                AbsoluteMargin is a margin in the metric's own unit, such as "0.001", for a
                                metric that rests near zero. The larger of the two margins applies.
                              maxLength: 40
                              x-kubernetes-int-or-string: true
                            controlQuery:
                              description: |-
                                ControlQuery gives the same metric on targets that did not get the change.
                                What happens to both is not blamed on the change.
                              type: string
                            counter:
                              description: |-
                                Counter says that the values are a running total. Its rate per second is
                                judged, across resets.
                              type: boolean
                            higherIsBetter:
                              description: HigherIsBetter is for throughput and the
                                like. Otherwise lower is better.
                              type: boolean
                            marginPercent:
                              description: |-
                                MarginPercent is how much worse than the baseline is still fine. The default
                                is 50, but a rule with a bound and no margin does not use the baseline.
                              format: int32
                              minimum: 0
                              type: integer
                            max:
                              allOf:
                              - pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              - pattern: ^[^eE]*([eE][+-]?[0-9]{1,3}|Ei?)?$
                              anyOf:
                              - type: integer
                              - type: string
                              description: Max is the highest that the metric's mean
                                may be after the change.
                              maxLength: 40
                              x-kubernetes-int-or-string: true
                            min:
                              allOf:
                              - pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              - pattern: ^[^eE]*([eE][+-]?[0-9]{1,3}|Ei?)?$
                              anyOf:
                              - type: integer
                              - type: string
                              description: Min is the lowest that the metric's mean
                                may be after the change.
                              maxLength: 40
                              x-kubernetes-int-or-string: true
                            name:
                              description: Name identifies the rule in queries and
                                messages.
                              maxLength: 128
                              minLength: 1
                              type: string
                            onMissing:
                              description: |-
                                OnMissing says what it means when the rule finds no samples. The default
                                is Wait.
                              enum:
                              - Wait
                              - Fail
                              - Zero
                              type: string
                            query:
                              description: |-
                                Query is handed to whoever reads the metric, usually as PromQL. Each series
                                in its answer is judged apart.
                              type: string
                            scoreOnly:
                              description: ScoreOnly makes the rule add to the score,
                                and neither fail nor delay a change.
                              type: boolean
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      minScore:
                        description: |-
                          MinScore is the lowest score that passes, in thousandths. If it is unset,
                          a look at which every source is good passes, whatever its score.
                        format: int32
                        maximum: 1000
                        minimum: 0
                        type: integer
                      noData:
                        description: |-
                          NoData says what it means when a query works and finds nothing to score.
                          Metric rules have OnMissing instead, and decide alone if there are no
                          alerting rules. The default is Wait.
                        enum:
                        - Wait
                        - Ignore
                        - Fail
                        type: string
                      pollInterval:
                        description: |-
                          PollInterval is the time between two queries of a source. At least 1s; the
                          default is 1m.
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      proactiveAlertDelay:
                        description: |-
                          ProactiveAlertDelay postpones the alert check, and only that, for a change
                          that answers a forecasting alert. 0 turns it off. The default is 5m.
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      propagationTimeout:
                        description: |-
                          PropagationTimeout is how long past that timer to wait for a change that
                          is known not to have landed. The default is 15m.
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      stabilizationWindow:
                        description: |-
                          StabilizationWindow is how long the target is left to settle once the change
                          has reached it, before the first look at its health, alerts and metrics.
                          0 turns it off. The default is 5m.
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      validityWindow:
                        description: |-
                          ValidityWindow is how long after the change a verdict may be given. It
                          starts after the waits instead if there is a propagation delay, or if they
                          would leave too little of it. At least 1s; the default is 30m.
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      weights:
                        description: Weights sets each source's share of the score.
                        properties:
                          alerts:
                            description: Alerts is the weight of the alerts. The default
                              is 35.
                            format: int32
                            minimum: 0
                            type: integer
                          health:
                            description: Health is the weight of the target's health.
                              The default is 40.
                            format: int32
                            minimum: 0
                            type: integer
                          metrics:
                            description: Metrics is the weight of the metrics. The
                              default is 25.
                            format: int32
                            minimum: 0
                            type: integer
                        type: object
                    type: object
                  breaker:
                    description: Breaker says how long to leave a cluster alone that
                      does not answer.
                    properties:
                      backoff:
                        description: |-
                          Backoff is how long the breaker stays open, and grows with each failed
                          probe. By default it doubles from 5s to 5m.
                        properties:
                          factorPercent:
                            description: |-
                              FactorPercent is each wait as a percentage of the one before: 100 keeps it
                              constant. The default is 200.
                            format: int32
                            maximum: 10000
                            minimum: 100
                            type: integer
                          initial:
                            description: Initial is the wait after the first attempt.
                              The default is 5s.
                            pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                            type: string
                          jitterPercent:
                            description: |-
                              JitterPercent is the most by which a hash of the object's name lengthens a
                              wait, though never past max. The default is 10.
                            format: int32
                            maximum: 100
                            minimum: 0
                            type: integer
                          max:
                            description: Max is the longest wait. The default is 5m,
                              or initial if that is longer.
                            pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                            type: string
                        type: object
                      failureThreshold:
                        description: |-
                          FailureThreshold is the number of failed calls in a row that opens the
                          breaker. The default is 5.
                        format: int32
                        minimum: 1
                        type: integer
                    type: object
                  diff:
                    description: Diff says what counts as drift.
                    properties:
                      rules:
                        description: |-
                          Rules say how to compare objects. Every rule that selects an object
                          applies to it.
                        items:
                          description: |-
                            Rule says how to compare the objects that it selects.

                            Paths are JSON pointers into the live object, in which "~1" stands for "/"
                            and "~0" for "~". A segment that ends in "*" matches every key or index that
                            starts with the rest of it.
                          properties:
                            durations:
                              description: |-
                                Durations lists the paths of values that are durations in Go's form, for
                                which "90m" equals "1h30m0s".
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            exact:
                              description: |-
                                Exact lists paths at and below which the live object may hold nothing
                                more than is desired, apart from the defaults of built-in kinds. There,
                                empty maps and lists differ from absent ones, and embedded JSON is text.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            group:
                              description: Group selects an API group, and "" the
                                core group. Unset selects all.
                              type: string
                            ignore:
                              description: |-
                                Ignore lists paths that are left out of diffs and fingerprints, with all
                                that is below them, such as "/spec/replicas".
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            ignoreManagers:
                              description: |-
                                IgnoreManagers lists field managers. What they own in the live object is
                                left out of diffs, but not out of fingerprints.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            kind:
                              description: Kind selects a kind, in any letter case.
                                Unset selects all.
                              type: string
                            lists:
                              description: |-
                                Lists names the lists whose order means nothing. In a kind that is not
                                built in, any other list keeps its order.
                              items:
                                description: List describes a list whose order means
                                  nothing.
                                properties:
                                  keys:
                                    description: |-
                                      Keys are the fields that identify an item, such as "name". With keys,
                                      items that only the live list has belong to someone else. Without, the
                                      two lists must hold the same items, each as often.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  path:
                                    description: Path is where the list is, such as
                                      "/spec/listeners".
                                    minLength: 1
                                    type: string
                                required:
                                - path
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            name:
                              description: Name selects objects by name. Unset selects
                                all.
                              type: string
                            namespace:
                              description: Namespace selects a namespace. Unset selects
                                all.
                              type: string
                            quantities:
                              description: |-
                                Quantities lists the paths of values that are resource quantities, for
                                which "1000m" equals 1.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  drift:
                    description: Drift says how often to look for drift, and whether
                      to heal it.
                    properties:
                      authorPeriods:
                        description: |-
                          AuthorPeriods are the resync periods that the controller's author chose for
                          single kinds. One that is off or longer gives way to a set defaultPeriod.
                        items:
                          description: KindPeriod is the resync period of one kind.
                          properties:
                            kind:
                              description: Kind is the name of the kind, in any letter
                                case.
                              minLength: 1
                              type: string
                            period:
                              description: Period is the kind's resync period. 0 turns
                                resync off.
                              pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                              type: string
                          required:
                          - kind
                          - period
                          type: object
                        type: array
                        x-kubernetes-list-map-keys:
                        - kind
                        x-kubernetes-list-type: map
                      convergeWithin:
                        description: |-
                          ConvergeWithin is the number of heals after which drift is reported as not
                          converging. Healing goes on, as healBackoff allows. The default is 5.
                        format: int32
                        minimum: 1
                        type: integer
                      defaultPeriod:
                        description: |-
                          DefaultPeriod is the user's resync period for all other kinds. 0 turns their
                          resync off, whatever authorPeriods says. The default is 10h.
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      eventInterval:
                        description: |-
                          EventInterval is the least time from one check to the next that a watch event
                          causes. The events in between merge into that check. It is at least 1s, and
                          the default is 10s.
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      failureBackoff:
                        description: |-
                          FailureBackoff is the wait after a failed or throttled check. By default it
                          doubles from 5s to 5m.
                        properties:
                          factorPercent:
                            description: |-
                              FactorPercent is each wait as a percentage of the one before: 100 keeps it
                              constant. The default is 200.
                            format: int32
                            maximum: 10000
                            minimum: 100
                            type: integer
                          initial:
                            description: Initial is the wait after the first attempt.
                              The default is 5s.
                            pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                            type: string
                          jitterPercent:
                            description: |-
                              JitterPercent is the most by which a hash of the object's name lengthens a
                              wait, though never past max. The default is 10.
                            format: int32
                            maximum: 100
                            minimum: 0
                            type: integer
                          max:
                            description: Max is the longest wait. The default is 5m,
                              or initial if that is longer.
                            pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                            type: string
                        type: object
                      healBackoff:
                        description: |-
                          HealBackoff is the wait from a heal to the check that verifies it, and to
                          the next heal. By default it triples from 2s to 5m.
                        properties:
                          factorPercent:
                            description: |-
                              FactorPercent is each wait as a percentage of the one before: 100 keeps it
                              constant. The default is 200.
                            format: int32
                            maximum: 10000
                            minimum: 100
                            type: integer
                          initial:
                            description: Initial is the wait after the first attempt.
                              The default is 5s.
                            pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                            type: string
                          jitterPercent:
                            description: |-
                              JitterPercent is the most by which a hash of the object's name lengthens a
                              wait, though never past max. The default is 10.
                            format: int32
                            maximum: 100
                            minimum: 0
                            type: integer
                          max:
                            description: Max is the longest wait. The default is 5m,
                              or initial if that is longer.
                            pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                            type: string
                        type: object
                      jitterPercent:
                        description: |-
                          JitterPercent is the most by which a hash of the object's name shortens a
                          period or an interval. The default is 10, which spreads objects that were
                          created together over the last hour of a 10h period.
                        format: int32
                        maximum: 100
                        minimum: 0
                        type: integer
                      kindPeriods:
                        description: KindPeriods are the user's resync periods for
                          single kinds.
                        items:
                          description: KindPeriod is the resync period of one kind.
                          properties:
                            kind:
                              description: Kind is the name of the kind, in any letter
                                case.
                              minLength: 1
                              type: string
                            period:
                              description: Period is the kind's resync period. 0 turns
                                resync off.
                              pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                              type: string
                          required:
                          - kind
                          - period
                          type: object
                        type: array
                        x-kubernetes-list-map-keys:
                        - kind
                        x-kubernetes-list-type: map
                      mode:
                        description: Mode is Heal, the default, or Observe, which
                          only reports drift.
                        enum:
                        - Heal
                        - Observe
                        type: string
                      pendingInterval:
                        description: |-
                          PendingInterval is the wait after a check that found the object still
                          changing. The default is 30s, or the period if that is shorter.
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      period:
                        description: Period is the resync period of this one object.
                          0 turns resync off.
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      quietWindow:
                        description: |-
                          QuietWindow is how long an object must go without drift, once its backoff
                          has ended, for its heals to be forgotten. The default is 10m.
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      spreadWindow:
                        description: |-
                          SpreadWindow is the time over which checks that were missed in an outage are
                          made up. 0 makes them all at once. The default is 1h, or the period if that
                          is shorter.
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      terminalInterval:
                        description: |-
                          TerminalInterval is the wait after an error that retrying will not cure. The
                          default is 1h, or the period if that is shorter.
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                    type: object
                  onDelete:
                    description: OnDelete is Leave, the default, or Remove.
                    enum:
                    - Leave
                    - Remove
                    type: string
                  prune:
                    description: Prune limits what may be deleted without an approval.
                    properties:
                      allowEmpty:
                        description: |-
                          AllowEmpty lets a source with no objects delete everything without an
                          approval, up to maxCount. The default is false.
                        type: boolean
                      applyTimeout:
                        description: |-
                          ApplyTimeout is the longest that an apply can take to land after it was sent.
                          An object that is gone is looked for that long, in case it comes back. The
                          default is 1m, like the API server's own timeout, and 0 does not look.
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      listContents:
                        description: |-
                          ListContents has no effect: a Namespace or a CustomResourceDefinition is always
                          listed before it is deleted. The field is here so that stored policies open.
                        type: boolean
                      maxCount:
                        description: |-
                          MaxCount is the most objects that may go without an approval; 0 asks for one
                          every time. By default there is no limit.
                        format: int32
                        minimum: 0
                        type: integer
                      maxPercent:
                        description: |-
                          MaxPercent is the largest share of the objects that may go without an
                          approval. The total leaves out objects that arrive with the change, and
                          unwanted ones that are kept. The default is 50.
                        format: int32
                        maximum: 100
                        minimum: 0
                        type: integer
                      retryInterval:
                        description: |-
                          RetryInterval is the time between looks while deletes are unfinished or the
                          source is unusable. The default is 10s.
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      stuckAfter:
                        description: |-
                          StuckAfter is how long a wave of deletes may take before it is reported as
                          stuck. The deletes go on. The default is 10m.
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                    type: object
                  recovery:
                    description: |-
                      Recovery says how to resume after a restore. The checks that it may name are
                      MemberReachable and RestoreConfirmed. By default the first gates ObserveOnly
                      and the second ApplyWithoutPrune.
                    properties:
                      checks:
                        description: |-
                          Checks gate the stages. A list replaces the default one, which covers
                          the API server, etcd, restored objects, the controllers and GitOps.
                        items:
                          description: Check is a named condition that gates a stage.
                          properties:
                            name:
                              description: Name is what the controller reports the
                                result under.
                              maxLength: 63
                              pattern: ^[A-Za-z0-9][A-Za-z0-9._/-]*$
                              type: string
                            stage:
                              description: |-
                                Stage is the first stage that needs the check; later stages need it too.
                                It cannot be Paused. The default is ObserveOnly.
                              enum:
                              - Paused
                              - ObserveOnly
                              - ApplyWithoutPrune
                              - Normal
                              type: string
                          required:
                          - name
                          type: object
                        maxItems: 64
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      hold:
                        description: |-
                          Hold is how long a stage's checks must have passed, without a failure,
                          before the stage is entered. It is waited anew for each stage. The
                          default is 1m, and 0 moves on as soon as the checks pass.
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      pollInterval:
                        description: |-
                          PollInterval is how often the checks are run during a recovery. The
                          default is 15s.
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                    type: object
                type: object
              manifests:
                description: |-
                  Manifests are namespaced objects, written without a namespace. Changing
                  them starts a rollout.
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
                x-kubernetes-list-type: atomic
              rollout:
                description: Rollout says in what order, and what follows a failure.
                properties:
                  abortRevision:
                    description: |-
                      AbortRevision stops the run of this revision, as an exceeded budget would.
                      Other revisions are not affected. To go on, clear it and change retryToken.
                    maxLength: 256
                    type: string
                  approvals:
                    description: Approvals let stages that require one start.
                    items:
                      description: Approval lets one stage start on one revision.
                      properties:
                        revision:
                          description: Revision is the revision that it may be given.
                          maxLength: 256
                          minLength: 1
                          type: string
                        stage:
                          description: Stage is the name of the stage that may start.
                          maxLength: 63
                          minLength: 1
                          type: string
                      required:
                      - revision
                      - stage
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  degradedGrace:
                    description: |-
                      DegradedGrace is how long a target must stay Degraded before that is a failure.
                      A shorter spell still interrupts its soak. The default is 0.
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                    type: string
                  expediteRevision:
                    description: |-
                      ExpediteRevision lets this revision skip waits, soaks and Allow windows.
                      Approvals, Deny windows, caps and budgets still hold.
                    maxLength: 256
                    type: string
                  growth:
                    description: Growth makes the first batches smaller than maxUpdate.
                      By default they are not.
                    properties:
                      factor:
                        description: Factor multiplies the size after each batch that
                          had no failure. The default is 2.
                        format: int32
                        minimum: 2
                        type: integer
                      initial:
                        anyOf:
                        - type: integer
                        - type: string
                        description: |-
                          Initial is the size of the first batch: a count, or a percentage of the fleet
                          that rounds up. The default is 1.
                        pattern: ^0*([1-9][0-9]{0,8}|([1-9][0-9]?|100)%)$
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: must be at least 1; omit it for the default
                          rule: self != 0 && (self > 0 || self > '')
                    type: object
                  maxFailures:
                    anyOf:
                    - type: integer
                    - type: string
                    description: |-
                      MaxFailures is how many targets may fail or time out without stopping the
                      run: a count, or a percentage of the fleet that rounds up. Targets that
                      were already broken do not count. The default is 0.
                    pattern: ^0*([0-9]{1,9}|([0-9]{1,2}|100)%)$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must not be negative
                      rule: self >= 0 || self > ''
                  maxUpdate:
                    anyOf:
                    - type: integer
                    - type: string
                    description: |-
                      MaxUpdate is the most targets in flight at once: a count, or a percentage
                      of the fleet that rounds up. The default is 100%.
                    pattern: ^0*([1-9][0-9]{0,8}|([1-9][0-9]?|100)%)$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be at least 1; omit it for the default
                      rule: self != 0 && (self > 0 || self > '')
                  onFailure:
                    description: |-
                      OnFailure says what follows an exceeded budget or an abort. The default
                      is Halt.
                    enum:
                    - Halt
                    - RollBack
                    type: string
                  onNewRevision:
                    description: |-
                      OnNewRevision says what a new revision does to a run that is going well. The
                      default is Supersede.
                    enum:
                    - Supersede
                    - Finish
                    type: string
                  onOverlap:
                    description: |-
                      OnOverlap says what becomes of a target in several stages. The default is
                      UseFirst.
                    enum:
                    - UseFirst
                    - UseLast
                    - Reject
                    type: string
                  onRegression:
                    description: |-
                      OnRegression says whether a target that finished, and turns unhealthy
                      while the run goes on, counts against the budgets. The default is Count.
                    enum:
                    - Count
                    - Ignore
                    type: string
                  onTimeout:
                    description: OnTimeout says whether timeouts alone can roll a
                      run back. The default is Fail.
                    enum:
                    - Fail
                    - Halt
                    type: string
                  onUnmatched:
                    description: |-
                      OnUnmatched says what becomes of a target in none of the stages. The
                      default is UpdateLast.
                    enum:
                    - UpdateLast
                    - Skip
                    - Reject
                    type: string
                  pacing:
                    description: Pacing says when a free slot is used again. The default
                      is Batch.
                    enum:
                    - Batch
                    - Window
                    type: string
                  paused:
                    description: |-
                      Paused stops all applies until it is cleared. Targets that already have
                      the revision are still judged.
                    type: boolean
                  progressDeadline:
                    description: |-
                      ProgressDeadline is how long a target has to turn healthy before it has
                      timed out. The default is 1h.
                    maxLength: 80
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                    type: string
                    x-kubernetes-validations:
                    - message: must be at least 1s
                      rule: duration(self) >= duration('1s')
                  retryToken:
                    description: |-
                      RetryToken, each time it takes a new value, resumes a stopped run with a
                      full budget and gives the targets that failed another attempt.
                    maxLength: 256
                    type: string
                  revertHistory:
                    description: |-
                      RevertHistory is how many good revisions are remembered, the last good one among
                      them. Asking for one of them is a revert: like a rollback, it passes no gate
                      and no window. The default is 0.
                    format: int32
                    maximum: 16
                    minimum: 0
                    type: integer
                  soak:
                    description: |-
                      Soak is how long a target must stay healthy before it is finished and
                      gives up its slot. The default is 0.
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                    type: string
                  spacing:
                    description: |-
                      Spacing is the least time between the starts of any two targets. The
                      default is 0.
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                    type: string
                  stages:
                    description: |-
                      Stages divide the fleet into parts that are updated in this order. By
                      default the fleet is one stage.
                    items:
                      description: |-
                        Stage is a part of the fleet. It starts when the stages before it have
                        settled, its wait has passed, and it has the approval it requires.
                      properties:
                        maxFailures:
                          anyOf:
                          - type: integer
                          - type: string
                          description: |-
                            MaxFailures is the failure budget of this stage: a count, or a percentage
                            of the stage that rounds up. The run's maxFailures holds as well. The
                            default is 100%.
                          pattern: ^0*([0-9]{1,9}|([0-9]{1,2}|100)%)$
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: must not be negative
                            rule: self >= 0 || self > ''
                        maxUpdate:
                          anyOf:
                          - type: integer
                          - type: string
                          description: |-
                            MaxUpdate is the most targets of this stage in flight at once: a count,
                            or a percentage of the stage that rounds up. The run's maxUpdate holds as
                            well. The default is 100%.
                          pattern: ^0*([1-9][0-9]{0,8}|([1-9][0-9]?|100)%)$
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: must be at least 1; omit it for the default
                            rule: self != 0 && (self > 0 || self > '')
                        name:
                          description: Name identifies the stage in approvals and
                            messages.
                          maxLength: 63
                          minLength: 1
                          type: string
                        optional:
                          description: |-
                            Optional lets later stages start although no target of this one has
                            succeeded, as when it matches none or all are unreachable. By default they
                            are held back, so that a misspelt canary protects the fleet all the same.
                          type: boolean
                        requireApproval:
                          description: |-
                            RequireApproval holds this stage back until an approval names it and the
                            revision.
                          type: boolean
                        selector:
                          description: Selector chooses the stage's targets by label.
                            The default matches all.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                        soak:
                          description: Soak replaces the run's soak for this stage's
                            targets.
                          pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                          type: string
                        wait:
                          description: |-
                            Wait is how long this stage waits before it starts, counted from when the
                            stages before it have settled. The default is 0.
                          pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                  topology:
                    description: Topology limits the targets in flight by zone, or
                      by any other label.
                    properties:
                      key:
                        description: Key is the label, such as topology.kubernetes.io/zone.
                        maxLength: 317
                        minLength: 1
                        type: string
                      maxDomains:
                        description: |-
                          MaxDomains is the most domains that have a target in flight. A stage finishes
                          a domain that it has begun before it begins another. The default is no limit.
                        format: int32
                        minimum: 1
                        type: integer
                      maxPerDomain:
                        description: MaxPerDomain is the most targets in flight in
                          each. The default is no limit.
                        format: int32
                        minimum: 1
                        type: integer
                    required:
                    - key
                    type: object
                    x-kubernetes-validations:
                    - message: set maxDomains, maxPerDomain or both
                      rule: has(self.maxDomains) || has(self.maxPerDomain)
                  windows:
                    description: |-
                      Windows say when targets may start. They do not hold a target that is in flight,
                      a rollback or a revert. By default targets start at any time.
                    items:
                      description: |-
                        Window is a span of time in which targets may start, or may not. It recurs, with a
                        schedule and either a duration or an end, or it happens once, with from and until.
                        It includes its start and not its end.
                      properties:
                        duration:
                          description: Duration is how long it stays open. It is elapsed
                            time, whatever the clocks do.
                          maxLength: 80
                          pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                          type: string
                          x-kubernetes-validations:
                          - message: must be at least 1s
                            rule: duration(self) >= duration('1s')
                        end:
                          description: End says when it closes, in the five fields
                            of cron.
                          maxLength: 256
                          pattern: ^\s*[^\s=@]+(\s+[^\s=@]+){4}\s*$
                          type: string
                        from:
                          description: From is when a window that happens once opens.
                          format: date-time
                          type: string
                        kind:
                          description: Kind says whether targets may start only in
                            the window, or only outside it.
                          enum:
                          - Allow
                          - Deny
                          type: string
                        name:
                          description: Name identifies the window in messages.
                          maxLength: 63
                          minLength: 1
                          type: string
                        schedule:
                          description: |-
                            Schedule says when the window opens, in the five fields of cron: minute, hour,
                            day of the month, month and day of the week. "0 2 * * 0" is 02:00 on Sundays.
                          maxLength: 256
                          pattern: ^\s*[^\s=@]+(\s+[^\s=@]+){4}\s*$
                          type: string
                        selector:
                          description: Selector chooses the targets that the window
                            applies to. The default matches all.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                        stages:
                          description: Stages limits it to the targets of the stages
                            with these names.
                          items:
                            maxLength: 63
                            type: string
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: atomic
                        timeZone:
                          description: |-
                            TimeZone is the zone of schedule and end, such as Europe/London. The default is
                            UTC. A time that the clocks skip means the first instant after the gap, and one
                            that they repeat means the first of the two.
                          maxLength: 63
                          type: string
                        until:
                          description: Until is when it closes.
                          format: date-time
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                      x-kubernetes-validations:
                      - message: give either a schedule with a duration or an end,
                          or from and until
                        rule: 'has(self.schedule) ? has(self.duration) != has(self.end)
                          && !has(self.from) && !has(self.until) : has(self.from)
                          && has(self.until) && !has(self.duration) && !has(self.end)
                          && !has(self.timeZone)'
                      - message: until must be after from
                        rule: '!has(self.from) || !has(self.until) || self.from <
                          self.until'
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              targets:
                description: Targets are where the manifests go.
                items:
                  description: Target is one member of the fleet.
                  properties:
                    cluster:
                      description: Cluster is a name that the operator was given with
                        --member.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    labels:
                      additionalProperties:
                        type: string
                      description: Labels are what the rollout's stages select by.
                      type: object
                    namespace:
                      description: Namespace is where the objects go.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    paused:
                      description: Paused makes rollouts pass the target over. It
                        keeps the revision it has.
                      type: boolean
                  required:
                  - cluster
                  - namespace
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - cluster
                - namespace
                x-kubernetes-list-type: map
              validateHealths:
                description: |-
                  ValidateHealths are checks in Sveltos's form, which each target's cluster must pass too.
                  They are part of the revision, so changing them starts a rollout.
                items:
                  description: |-
                    Check selects objects and says when they are healthy. It has the fields of an
                    entry of Sveltos's validateHealths, so such an entry decodes into it. With
                    neither a script nor CEL rules, it tests only that an object exists.
                  properties:
                    awaitAbsence:
                      description: |-
                        AwaitAbsence makes the check pass when no object matches, as Sveltos's
                        delete checks do. An object that remains is judged by the script and the
                        CEL rules; with neither, the check waits for it to go. Without this field, a
                        check that matches nothing is Missing. It has no effect on a check with no kind.
                      type: boolean
                    evaluateCEL:
                      description: |-
                        EvaluateCEL lists CEL rules, at least one of which must be true of each
                        object. They run after the script has passed.
                      items:
                        description: CELRule is a CEL expression in Sveltos's dialect.
                        properties:
                          name:
                            description: Name identifies the rule in messages.
                            type: string
                          rule:
                            description: Rule is true when the object, in the variable
                              resource, is healthy.
                            type: string
                        required:
                        - rule
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    featureID:
                      description: FeatureID is the sort of deployment after which
                        the check runs. Unset means any.
                      enum:
                      - Helm
                      - Kustomize
                      - Resources
                      type: string
                    group:
                      description: Group is the API group of the objects. Unset means
                        the core group.
                      type: string
                    jobCheck:
                      description: |-
                        JobCheck is not supported, and a check that sets it is refused. The field
                        exists so that it cannot be dropped unnoticed.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    kind:
                      description: |-
                        Kind is the kind of the objects, in any letter case. If it is unset, the
                        script runs once, with no object, to judge metrics.
                      type: string
                    labelFilters:
                      description: LabelFilters must all hold for an object to be
                        selected.
                      items:
                        description: LabelFilter is a test of one label.
                        properties:
                          key:
                            description: Key is the label's name.
                            type: string
                          operation:
                            description: Operation is the test.
                            enum:
                            - Equal
                            - Different
                            - Has
                            - DoesNotHave
                            type: string
                          value:
                            description: Value is what Equal and Different compare
                              with.
                            type: string
                        required:
                        - key
                        - operation
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    metricQueries:
                      description: |-
                        MetricQueries give the values of the script's metrics table. Each must
                        have an answer. CEL rules do not see them.
                      items:
                        description: MetricQuery is a query whose answer is one number.
                        properties:
                          name:
                            description: Name is the key of the answer in the script's
                              metrics table.
                            type: string
                          query:
                            description: Query is a PromQL instant query.
                            type: string
                        required:
                        - name
                        - query
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    metricSource:
                      description: MetricSource is the server to which the controller
                        sends MetricQueries.
                      properties:
                        path:
                          description: Path is the path of the query endpoint. Unset
                            means api/v1/query.
                          type: string
                        secretRef:
                          description: |-
                            SecretRef names a Secret in the checked cluster, with the key token, or
                            the keys username and password.
                          properties:
                            name:
                              description: Name is the Secret's name.
                              type: string
                            namespace:
                              description: Namespace is the Secret's namespace.
                              type: string
                          required:
                          - name
                          type: object
                        url:
                          description: URL is the server's base address.
                          type: string
                      required:
                      - url
                      type: object
                    name:
                      description: Name identifies the check in messages.
                      type: string
                    namespace:
                      description: Namespace is the namespace of the objects. Unset
                        means all.
                      type: string
                    script:
                      description: Script is a Lua script that each object must pass.
                      type: string
                    version:
                      description: |-
                        Version is the API version in which to list the objects. Unset leaves the
                        choice to the controller.
                      type: string
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            type: object
          status:
            description: ReleaseStatus is the operator's memory of a Release, and
              its report.
            properties:
              conditions:
                description: Conditions are Ready, Reconciling and Stalled.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              counts:
                description: Counts says how many targets are in each state.
                properties:
                  alreadyBroken:
                    description: AlreadyBroken targets failed or timed out, but were
                      broken before the run.
                    format: int32
                    type: integer
                  deferred:
                    description: Deferred targets are passed over while they are paused
                      or unreachable.
                    format: int32
                    type: integer
                  failed:
                    description: Failed targets were reported Degraded while in flight.
                    format: int32
                    type: integer
                  finished:
                    description: Finished targets have the revision that is being
                      handed out, and passed.
                    format: int32
                    type: integer
                  regressed:
                    description: Regressed targets finished, and then stopped being
                      healthy.
                    format: int32
                    type: integer
                  skipped:
                    description: Skipped targets are in no stage, or need no rollback.
                    format: int32
                    type: integer
                  soaking:
                    description: Soaking targets are in flight and healthy.
                    format: int32
                    type: integer
                  timedOut:
                    description: TimedOut targets missed their progress deadline.
                    format: int32
                    type: integer
                  unconfirmed:
                    description: Unconfirmed targets are not in flight, but look it.
                      See [ReasonUnconfirmed].
                    format: int32
                    type: integer
                  updating:
                    description: Updating targets are in flight and not healthy.
                    format: int32
                    type: integer
                  waiting:
                    description: Waiting targets have not had their turn.
                    format: int32
                    type: integer
                type: object
              revisions:
                additionalProperties:
                  description: Content is what a revision consists of.
                  properties:
                    manifests:
                      description: Manifests are those that the Release had.
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type: array
                      x-kubernetes-list-type: atomic
                    validateHealths:
                      description: ValidateHealths are the checks that it had.
                      items:
                        description: |-
                          Check selects objects and says when they are healthy. It has the fields of an
                          entry of Sveltos's validateHealths, so such an entry decodes into it. With
                          neither a script nor CEL rules, it tests only that an object exists.
                        properties:
                          awaitAbsence:
                            description: |-
                              AwaitAbsence makes the check pass when no object matches, as Sveltos's
                              delete checks do. An object that remains is judged by the script and the
                              CEL rules; with neither, the check waits for it to go. Without this field, a
                              check that matches nothing is Missing. It has no effect on a check with no kind.
                            type: boolean
                          evaluateCEL:
                            description: |-
                              EvaluateCEL lists CEL rules, at least one of which must be true of each
                              object. They run after the script has passed.
                            items:
                              description: CELRule is a CEL expression in Sveltos's
                                dialect.
                              properties:
                                name:
                                  description: Name identifies the rule in messages.
                                  type: string
                                rule:
                                  description: Rule is true when the object, in the
                                    variable resource, is healthy.
                                  type: string
                              required:
                              - rule
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          featureID:
                            description: FeatureID is the sort of deployment after
                              which the check runs. Unset means any.
                            enum:
                            - Helm
                            - Kustomize
                            - Resources
                            type: string
                          group:
                            description: Group is the API group of the objects. Unset
                              means the core group.
                            type: string
                          jobCheck:
                            description: |-
                              JobCheck is not supported, and a check that sets it is refused. The field
                              exists so that it cannot be dropped unnoticed.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          kind:
                            description: |-
                              Kind is the kind of the objects, in any letter case. If it is unset, the
                              script runs once, with no object, to judge metrics.
                            type: string
                          labelFilters:
                            description: LabelFilters must all hold for an object
                              to be selected.
                            items:
                              description: LabelFilter is a test of one label.
                              properties:
                                key:
                                  description: Key is the label's name.
                                  type: string
                                operation:
                                  description: Operation is the test.
                                  enum:
                                  - Equal
                                  - Different
                                  - Has
                                  - DoesNotHave
                                  type: string
                                value:
                                  description: Value is what Equal and Different compare
                                    with.
                                  type: string
                              required:
                              - key
                              - operation
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          metricQueries:
                            description: |-
                              MetricQueries give the values of the script's metrics table. Each must
                              have an answer. CEL rules do not see them.
                            items:
                              description: MetricQuery is a query whose answer is
                                one number.
                              properties:
                                name:
                                  description: Name is the key of the answer in the
                                    script's metrics table.
                                  type: string
                                query:
                                  description: Query is a PromQL instant query.
                                  type: string
                              required:
                              - name
                              - query
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          metricSource:
                            description: MetricSource is the server to which the controller
                              sends MetricQueries.
                            properties:
                              path:
                                description: Path is the path of the query endpoint.
                                  Unset means api/v1/query.
                                type: string
                              secretRef:
                                description: |-
                                  SecretRef names a Secret in the checked cluster, with the key token, or
                                  the keys username and password.
                                properties:
                                  name:
                                    description: Name is the Secret's name.
                                    type: string
                                  namespace:
                                    description: Namespace is the Secret's namespace.
                                    type: string
                                required:
                                - name
                                type: object
                              url:
                                description: URL is the server's base address.
                                type: string
                            required:
                            - url
                            type: object
                          name:
                            description: Name identifies the check in messages.
                            type: string
                          namespace:
                            description: Namespace is the namespace of the objects.
                              Unset means all.
                            type: string
                          script:
                            description: Script is a Lua script that each object must
                              pass.
                            type: string
                          version:
                            description: |-
                              Version is the API version in which to list the objects. Unset leaves the
                              choice to the controller.
                            type: string
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                  type: object
                description: Revisions holds the content of each revision that the
                  run may still need.
                type: object
              rollout:
                description: Rollout is the state of the run.
                properties:
                  attempt:
                    description: |-
                      Attempt goes out with each apply. It rises with every new revision, retry
                      and rollback, so that no report from before can pass for a new one.
                    format: int32
                    minimum: 0
                    type: integer
                  batchStarted:
                    description: |-
                      BatchStarted is how many targets have started in a batch that spacing
                      draws out.
                    format: int32
                    minimum: 0
                    type: integer
                  earlierGood:
                    description: |-
                      EarlierGood are the good revisions before the last that revertHistory keeps,
                      oldest first.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  earlierRevisions:
                    description: |-
                      EarlierRevisions are recent revisions that targets may still have, oldest
                      first.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  failures:
                    description: Failures lists the targets that failed and have not
                      been started again.
                    items:
                      description: Failure is a group of targets that failed in the
                        same way.
                      properties:
                        alreadyBroken:
                          description: |-
                            AlreadyBroken is true if they were broken before the run. They then use no
                            budget.
                          type: boolean
                        attempt:
                          description: Attempt is the run's attempt if the targets
                            had it when they failed, and else 0.
                          format: int32
                          minimum: 0
                          type: integer
                        cause:
                          description: Cause says how they failed.
                          enum:
                          - Degraded
                          - TimedOut
                          - Regressed
                          - EarlierAttempt
                          type: string
                        degradedSince:
                          description: |-
                            DegradedSince is set while targets that have regressed are within their
                            degradedGrace. They use no budget until it ends.
                          format: date-time
                          type: string
                        install:
                          description: |-
                            Install is true if they had no revision while the run was stopped, and failed on
                            the last good one. They then use no budget.
                          type: boolean
                        since:
                          description: Since is since when the snapshots have shown
                            them with an earlier attempt.
                          format: date-time
                          type: string
                        stage:
                          description: Stage is the stage whose budget they use.
                          type: string
                        targets:
                          description: Targets are their names, in byte order.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        uids:
                          description: UIDs has a hash of the UID of each target,
                            if they were given one.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  firstAttempt:
                    description: FirstAttempt is the attempt since which one revision
                      has been handed out.
                    format: int32
                    minimum: 0
                    type: integer
                  fleetSize:
                    description: FleetSize is how many targets the fleet is known
                      to have.
                    format: int32
                    minimum: 0
                    type: integer
                  flights:
                    description: Flights lists the targets that hold a slot.
                    items:
                      description: Flight is a group of targets in flight that share
                        their attempt and times.
                      properties:
                        alreadyBroken:
                          description: AlreadyBroken is true if they were broken before
                            the run.
                          type: boolean
                        attempt:
                          description: Attempt is the attempt that they were given.
                          format: int32
                          minimum: 0
                          type: integer
                        degradedSince:
                          description: DegradedSince is when their degradedGrace began.
                          format: date-time
                          type: string
                        healthySince:
                          description: HealthySince is when their soak began.
                          format: date-time
                          type: string
                        install:
                          description: |-
                            Install is true if they had no revision while the run was stopped, and were
                            given the last good one.
                          type: boolean
                        phase:
                          description: Phase says what the targets are doing.
                          enum:
                          - Updating
                          - Unapplied
                          - Held
                          - Soaking
                          - Relapsed
                          - Absent
                          type: string
                        since:
                          description: Since is when their progress deadline began
                            to run.
                          format: date-time
                          type: string
                        targets:
                          description: Targets are their names, in byte order.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        uids:
                          description: UIDs has a hash of the UID of each target,
                            if they were given one.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  grown:
                    description: Grown is kept only for growth.
                    properties:
                      failed:
                        description: Failed is true if any has failed.
                        type: boolean
                      settled:
                        description: Settled counts the targets that have finished
                          or failed in that batch.
                        format: int32
                        minimum: 0
                        type: integer
                      size:
                        description: Size is the size of the present batch. It is
                          0 until the first has ended.
                        format: int32
                        minimum: 0
                        type: integer
                    type: object
                  history:
                    description: |-
                      History says how the last ten runs ended, oldest first. A run that halts and is
                      retried has an entry for each end. No decision depends on it.
                    items:
                      description: PastRun says how a run ended.
                      properties:
                        cause:
                          description: Cause says why, for people. It is empty for
                            a run that completed with no failure.
                          type: string
                        endedAt:
                          description: EndedAt is when it ended.
                          format: date-time
                          type: string
                        outcome:
                          description: Outcome says how it ended.
                          enum:
                          - Completed
                          - Halted
                          - RolledBack
                          - Superseded
                          type: string
                        revision:
                          description: Revision is the revision that the run was about.
                          type: string
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  lastGood:
                    description: LastGood is where a rollback leads.
                    properties:
                      attempt:
                        description: Attempt is the attempt at which the fleet last
                          came to rest on it.
                        format: int32
                        minimum: 0
                        type: integer
                      revision:
                        description: Revision is empty until a first run has succeeded.
                        type: string
                      touched:
                        description: |-
                          Touched counts the targets started since. A snapshot that shows fewer may
                          be out of date.
                        format: int32
                        minimum: 0
                        type: integer
                    type: object
                  lastStartedAt:
                    description: LastStartedAt is when a target last started. It is
                      kept only for spacing.
                    format: date-time
                    type: string
                  messages:
                    description: Messages says why the first few targets failed.
                    items:
                      description: FailureMessage is what a target reported when it
                        failed.
                      properties:
                        message:
                          description: Message is the start of its report's message.
                          type: string
                        target:
                          description: Target is its name.
                          type: string
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  mostlyPassed:
                    description: |-
                      MostlyPassed is true if more than half of the fleet has finished, and the run
                      waits only for targets that it cannot reach. If a new revision comes then,
                      this one becomes the last good one.
                    type: boolean
                  nextRevision:
                    description: NextRevision is the revision that waits for the run
                      under NewRevisionFinish.
                    type: string
                  owner:
                    description: Owner is the UID of the object that the state belongs
                      to.
                    type: string
                  phase:
                    description: Phase says where the run stands.
                    enum:
                    - Progressing
                    - Completed
                    - Halted
                    - RollingBack
                    - RolledBack
                    type: string
                  retryToken:
                    description: RetryToken is the last retry token that was acted
                      on.
                    type: string
                  revert:
                    description: Revert is true while the run returns to a remembered
                      good revision.
                    type: boolean
                  revision:
                    description: Revision is the revision that the run is about, also
                      during its rollback.
                    type: string
                  shrunkSince:
                    description: |-
                      ShrunkSince is since when snapshots that may lag have shown fewer. Meanwhile
                      the revision does not become the last good one.
                    format: date-time
                    type: string
                  stages:
                    description: |-
                      Stages lists the stages that have started or are serving their wait. Of those that
                      have started, the last is the one that started targets most recently.
                    items:
                      description: StageState records how far a stage is through its
                        wait.
                      properties:
                        name:
                          description: |-
                            Name is the name of the stage. It is empty for the final stage of
                            unmatched targets.
                          type: string
                        started:
                          description: Started is true once a target of the stage
                            has started in this run.
                          type: boolean
                        waitingSince:
                          description: WaitingSince is when the stages before it were
                            seen to have settled.
                          format: date-time
                          type: string
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  stop:
                    description: Stop says why the run halted or was rolled back.
                    properties:
                      message:
                        description: Message names the budget and the targets that
                          used it up.
                        type: string
                      reason:
                        description: Reason is BudgetExceeded or Aborted.
                        type: string
                    type: object
                  unconfirmedSince:
                    description: |-
                      UnconfirmedSince is since when targets that are not in flight have looked
                      as if they were, as they do after a restore.
                    format: date-time
                    type: string
                  version:
                    description: Version is the format of the state. It is 0 before
                      the first step.
                    format: int32
                    minimum: 0
                    type: integer
                type: object
              summary:
                description: Summary is the stage whose turn it is, and how far it
                  has come, as in "prod 12/40".
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name is used as a label value, so keep it to 63 characters
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
