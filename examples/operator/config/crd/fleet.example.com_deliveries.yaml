---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: deliveries.fleet.example.com
spec:
  group: fleet.example.com
  names:
    kind: Delivery
    listKind: DeliveryList
    plural: deliveries
    singular: delivery
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.stage
      name: Stage
      type: string
    - jsonPath: .spec.revision
      name: Revision
      type: string
    - jsonPath: .status.assessment.phase
      name: Phase
      type: string
    - jsonPath: .status.assessment.verdict
      name: Verdict
      type: string
    - jsonPath: .status.drift.outcome
      name: Drift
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
          Delivery keeps one target at the revision that it was given. The operator
          writes its spec.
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
            description: |-
              DeliverySpec is all that a target needs, so that it never reads the Release,
              whose manifests may be newer than the target is allowed to have.
            properties:
              abandon:
                description: Abandon tells a deleted child to leave its objects, since
                  the parent has given up its teardown, or the target is back.
                type: boolean
              approval:
                description: Approval is the token of the child's [Request], once
                  a person has approved that on the parent.
                type: string
              attempt:
                description: Attempt tells a retry or a rollback from an earlier try
                  of the revision.
                format: int32
                type: integer
              cluster:
                description: Cluster is the name of a member.
                maxLength: 253
                pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                type: string
              contentRef:
                description: ContentRef names the content of the revision, if the
                  parent keeps that in Secrets.
                type: string
              halted:
                description: |-
                  Halted says that the run of this revision was stopped. The target then reports
                  drift, and writes nothing.
                type: boolean
              inFlight:
                description: InFlight holds healing and pruning past the verdict,
                  until the target's soak ends.
                type: boolean
              leftAt:
                description: LeftAt is since when the target has been missing from
                  the parent's list, if its objects are to be withdrawn.
                format: date-time
                type: string
              manifests:
                description: Manifests are those that the Release had.
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
                x-kubernetes-list-type: atomic
              namespace:
                description: Namespace is where the objects go.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              newcomer:
                description: |-
                  Newcomer says that the target joined while departures waited for an approval. It does not
                  count toward their limit, or a list that names the wrong targets would come to pass it.
                type: boolean
              orphaned:
                description: |-
                  Orphaned says that the parent found the child and did not make it, as after a
                  restore. Such a child with no state starts in recovery.
                type: boolean
              policy:
                description: Policy is a copy of the Release's.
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
              release:
                description: Release names the Release, which is in the same namespace.
                type: string
              revision:
                description: Revision is the revision that the target is to run.
                type: string
              rollBack:
                description: RollBack says that the target returns to the last good
                  revision.
                type: boolean
              soakEndedAt:
                description: |-
                  SoakEndedAt asks for one more look at the target, whose soak is over. It stays in
                  flight until it has been seen healthy.
                format: date-time
                type: string
              spentApprovals:
                description: SpentApprovals counts the approvals to leave that the
                  target has outlived. Each changes the value of the next.
                format: int32
                type: integer
              stage:
                description: Stage names the target's stage in the rollout, for people
                  to read.
                type: string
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
            required:
            - attempt
            - cluster
            - namespace
            - release
            - revision
            type: object
          status:
            description: DeliveryStatus is the operator's memory of a target, and
              its report.
            properties:
              adopted:
                description: Adopted is set from a change of owner until the next
                  step, which starts a recovery.
                type: boolean
              assessment:
                description: Assessment says whether the latest change worked.
                properties:
                  alertCheckAt:
                    description: AlertCheckAt is when the looks begin to include alerts.
                    format: date-time
                    type: string
                  alertDecayRetries:
                    description: |-
                      AlertDecayRetries counts the looks at which a firing alert was given more
                      time to clear.
                    format: int32
                    type: integer
                  attempt:
                    description: Attempt is the try of that revision that is being
                      assessed.
                    format: int32
                    type: integer
                  baseline:
                    description: |-
                      Baseline is the target's fingerprint once the change had landed. It shows
                      later edits, and has nothing to do with the baseline of metrics.
                    type: string
                  changedAt:
                    description: ChangedAt is when the change was made, or else first
                      seen.
                    format: date-time
                    type: string
                  checkAt:
                    description: CheckAt is when the looks begin.
                    format: date-time
                    type: string
                  coverage:
                    description: |-
                      Coverage is the percentage of the available sources, by weight, that the
                      score rests on.
                    format: int32
                    type: integer
                  deadline:
                    description: Deadline is when the assessment ends at the latest.
                    format: date-time
                    type: string
                  evidence:
                    description: Evidence is the best that is known of whether the
                      change has landed.
                    enum:
                    - Landed
                    - Pending
                    - Failed
                    - Unknown
                    type: string
                  expectedAt:
                    description: ExpectedAt is when the change lands according to
                      the timer.
                    format: date-time
                    type: string
                  failures:
                    description: Failures counts the looks that failed.
                    format: int32
                    type: integer
                  finishedAt:
                    description: FinishedAt is when it ended.
                    format: date-time
                    type: string
                  landedAt:
                    description: LandedAt is when evidence showed that the change
                      had landed.
                    format: date-time
                    type: string
                  lastGood:
                    description: |-
                      LastGood is the time that metrics are compared with. It passes from one
                      change to the next until one is Effective.
                    properties:
                      from:
                        description: From is when the revision had settled, if that
                          is known.
                        format: date-time
                        type: string
                      none:
                        description: None says that the target is new, and no revision
                          has worked on it yet.
                        type: boolean
                      revision:
                        description: |-
                          Revision is that revision. It is empty for whatever ran before the first
                          change that was assessed.
                        type: string
                      to:
                        description: To is when it was replaced, or last seen to work.
                        format: date-time
                        type: string
                    type: object
                  message:
                    description: Message explains the reason to people.
                    type: string
                  owner:
                    description: Owner is the UID of the object that the state belongs
                      to.
                    type: string
                  passes:
                    description: Passes counts the latest looks that passed in a row.
                    format: int32
                    type: integer
                  phase:
                    description: Phase is how far the assessment has come.
                    enum:
                    - Pending
                    - WaitingForPropagation
                    - Stabilizing
                    - Assessing
                    - Completed
                    - Failed
                    type: string
                  pollAt:
                    description: PollAt is when the sources are next due. Older observations
                      do not count.
                    format: date-time
                    type: string
                  readings:
                    description: Readings are what the sources said at the last look.
                    properties:
                      alerts:
                        description: Alerts is about the alerts that the change should
                          clear or not cause.
                        properties:
                          finding:
                            description: Finding is what the source makes of the change.
                            enum:
                            - Good
                            - Unsettled
                            - Bad
                            - NoData
                            - Unknown
                            type: string
                          message:
                            description: Message tells people what was seen.
                            type: string
                          score:
                            description: Score is in thousandths. It means nothing
                              for NoData and Unknown.
                            format: int32
                            maximum: 1000
                            minimum: 0
                            type: integer
                        type: object
                      health:
                        description: Health is about the changed object.
                        properties:
                          finding:
                            description: Finding is what the source makes of the change.
                            enum:
                            - Good
                            - Unsettled
                            - Bad
                            - NoData
                            - Unknown
                            type: string
                          message:
                            description: Message tells people what was seen.
                            type: string
                          score:
                            description: Score is in thousandths. It means nothing
                              for NoData and Unknown.
                            format: int32
                            maximum: 1000
                            minimum: 0
                            type: integer
                        type: object
                      metrics:
                        description: Metrics compares metrics before and after the
                          change.
                        properties:
                          finding:
                            description: Finding is what the source makes of the change.
                            enum:
                            - Good
                            - Unsettled
                            - Bad
                            - NoData
                            - Unknown
                            type: string
                          message:
                            description: Message tells people what was seen.
                            type: string
                          score:
                            description: Score is in thousandths. It means nothing
                              for NoData and Unknown.
                            format: int32
                            maximum: 1000
                            minimum: 0
                            type: integer
                        type: object
                    type: object
                  reason:
                    description: Reason says what the assessment waits for, or why
                      it ended.
                    type: string
                  revision:
                    description: Revision is the revision that is being assessed.
                    type: string
                  score:
                    description: |-
                      Score is the weighted score of the last look, in thousandths. It is absent
                      when nothing could be scored.
                    format: int32
                    maximum: 1000
                    minimum: 0
                    type: integer
                  unreadAt:
                    description: |-
                      UnreadAt is the last time that a source could not be read, or that looks
                      were found to have been missed.
                    format: date-time
                    type: string
                  verdict:
                    description: Verdict says whether the change worked. It is set
                      at the end, and is final.
                    enum:
                    - Effective
                    - Ineffective
                    - Inconclusive
                    type: string
                  version:
                    description: Version is the format of the state. It is 0 before
                      the first step.
                    format: int32
                    minimum: 0
                    type: integer
                type: object
              breaker:
                description: Breaker counts the times in a row that the cluster did
                  not answer.
                properties:
                  attempt:
                    description: Attempt is the last call whose result changed this
                      state.
                    format: int32
                    type: integer
                  failures:
                    description: Failures counts the calls that have failed in a row.
                    format: int32
                    type: integer
                  owner:
                    description: Owner is the UID of the object that the state belongs
                      to.
                    type: string
                  retryAt:
                    description: |-
                      RetryAt is when to call again after a failure. A breaker that has tripped is
                      open before this time, and half-open from then on.
                    format: date-time
                    type: string
                  trips:
                    description: |-
                      Trips counts the times that the breaker has opened since a call last worked.
                      It is closed while this is 0.
                    format: int32
                    type: integer
                  version:
                    description: Version is the format of the state. It is 0 before
                      the first step.
                    format: int32
                    minimum: 0
                    type: integer
                type: object
              cause:
                description: Cause says why a workload is not healthy, if its pods
                  show that, or else which check does not pass.
                type: string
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
              contested:
                description: Contested has a hash of each object that has needed several
                  heals in a row.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              course:
                description: Course is how far the latest content has come through
                  its hooks and phases.
                properties:
                  content:
                    description: Content is a hash of the objects, without the values
                      of Secrets.
                    type: string
                  delivered:
                    type: boolean
                  failure:
                    description: Failure says why that phase has failed.
                    type: string
                  generation:
                    description: Generation is the last one of a lone target whose
                      hooks are known to be those of this content.
                    format: int64
                    type: integer
                  inTheWay:
                    description: InTheWay has a hash of the name of each object that
                      was someone else's when it was last read.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  installed:
                    description: |-
                      Installed says that all the objects but the hooks have once been written, perhaps by another
                      tool. Delivered says that they were ours then, so a teardown runs its hooks.
                    type: boolean
                  number:
                    description: Number tells the hook runs of this occasion from
                      those of others.
                    format: int32
                    type: integer
                  obstructed:
                    description: Obstructed says that the change has failed for nothing
                      but those, so no failure hook is owed when they have gone.
                    type: boolean
                  occasion:
                    description: Occasion is empty if the content was there already.
                    enum:
                    - Install
                    - Upgrade
                    - Rollback
                    type: string
                  owesPostInstall:
                    description: OwesPostInstall lasts from an install until a change
                      has landed.
                    type: boolean
                  phase:
                    description: Phase is the one that the change waits for, since
                      Since.
                    type: string
                  presumed:
                    description: Presumed says that Installed rests on objects of
                      someone else, none of which has been taken on.
                    type: boolean
                  restored:
                    description: |-
                      Restored says that this course was begun for an owner with another UID, and came with the state.
                      Resumed says that it was taken over from a state that was lost.
                    type: boolean
                  resumed:
                    type: boolean
                  since:
                    format: date-time
                    type: string
                  survey:
                    description: Survey is set while a new state cannot read all of
                      its objects.
                    properties:
                      absent:
                        description: Absent says that one of the others did not exist.
                        type: boolean
                      differs:
                        description: Differs says that one was not as desired.
                        type: boolean
                      unread:
                        description: Unread has a hash of the name of each object
                          that has yet to be read. No hook runs while there is one.
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  tried:
                    description: Tried says that the objects of all the phases have
                      had their dry run.
                    type: boolean
                  unreadSecrets:
                    description: |-
                      UnreadSecrets has a hash of the name of each Secret whose values may be all that is new in a child's
                      assignment, and that has not been read since that came.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  withheld:
                    description: Withheld has a hash of each object that a failed
                      dry run or a phase holds back, unless they are too many.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              drift:
                description: Drift is the last check for drift, and the time of the
                  next.
                properties:
                  checkedAt:
                    description: CheckedAt is when the outcome was recorded.
                    format: date-time
                    type: string
                  failures:
                    description: Failures counts the failed and throttled results
                      in a row.
                    format: int32
                    type: integer
                  healWithheld:
                    description: |-
                      HealWithheld is set if the last check found drift that the controller had no
                      permission to heal.
                    type: boolean
                  heals:
                    description: Heals counts the heals since the revision changed
                      or the object was quiet.
                    format: int32
                    type: integer
                  message:
                    description: Message is the error or the note that came with the
                      outcome.
                    type: string
                  nextCheckAt:
                    description: NextCheckAt is when the next check is due. It is
                      unset if resync is off.
                    format: date-time
                    type: string
                  nextHealAt:
                    description: NextHealAt is when the backoff of the last heal ends.
                    format: date-time
                    type: string
                  notConverging:
                    description: NotConverging is set if the last check found drift
                      in spite of repeated heals.
                    type: boolean
                  outcome:
                    description: Outcome is what the last check found.
                    enum:
                    - Synced
                    - Drifted
                    - Pending
                    - Failed
                    - Throttled
                    - Terminal
                    type: string
                  owner:
                    description: Owner is the UID of the object that the state belongs
                      to.
                    type: string
                  pathCount:
                    description: PathCount is the number of paths that differed.
                    format: int32
                    type: integer
                  paths:
                    description: Paths are the first few paths that differed.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  paused:
                    description: Paused is set from a pause until the check that follows
                      it.
                    type: boolean
                  policyHash:
                    description: PolicyHash identifies the policy and the rules of
                      the last check.
                    type: string
                  quietSince:
                    description: |-
                      QuietSince is when the quiet window began: the time without drift after which
                      heals are forgotten.
                    format: date-time
                    type: string
                  requestServed:
                    description: |-
                      RequestServed is set from the check that served a manual request until the
                      request is seen to be gone.
                    type: boolean
                  results:
                    description: Results counts the results that were recorded, so
                      that none counts twice.
                    format: int64
                    type: integer
                  revision:
                    description: Revision is the desired state that was last checked.
                    type: string
                  syncedAt:
                    description: SyncedAt is when a check last found no drift.
                    format: date-time
                    type: string
                  token:
                    description: Token is the last manual trigger that was served.
                    type: string
                  version:
                    description: Version is the format of the state. It is 0 before
                      the first step.
                    format: int32
                    minimum: 0
                    type: integer
                  watched:
                    description: Watched is a hash of the watched objects as they
                      were before the last check.
                    type: string
                type: object
              driftAtLanding:
                description: |-
                  DriftAtLanding is a hash of the paths that differed as soon as the change had landed,
                  such as those that a webhook rewrites. Any other difference is someone's edit.
                type: string
              failures:
                description: Failures are the writes that wait to be tried again.
                items:
                  description: Failure is a write that the cluster did not accept,
                    and that is tried again.
                  properties:
                    apiVersion:
                      description: APIVersion is the group and version, such as apps/v1.
                      type: string
                    blocks:
                      description: Blocks says that a dry run was refused, so the
                        rest of the change waits too.
                      type: boolean
                    kind:
                      description: Kind is the object's kind.
                      type: string
                    message:
                      description: Message has the server's reason, without the object's
                        values.
                      type: string
                    name:
                      description: Name is the object's name.
                      type: string
                    namespace:
                      description: |-
                        Namespace is where the object lives. It is empty for a cluster-scoped object,
                        and only for one.
                      type: string
                    others:
                      description: |-
                        Others has a hash of each further object that failed, if there are too many to list.
                        They are tried again with this one.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    refused:
                      description: Refused says that no retry is likely to cure it.
                      type: boolean
                    retryAt:
                      description: RetryAt is when the write is next tried.
                      format: date-time
                      type: string
                    tries:
                      description: Tries counts the failures in a row.
                      format: int32
                      type: integer
                  required:
                  - apiVersion
                  - kind
                  - name
                  - retryAt
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              jobs:
                description: Jobs has the runs of the desired Jobs and hooks.
                items:
                  description: JobRun is the one run of a version of a Job's spec,
                    or of a hook at one moment. It outlives the Job.
                  properties:
                    job:
                      description: Job is the Job's namespace/name. For a hook of
                        another kind, that kind comes first.
                      type: string
                    message:
                      description: Message says why it failed.
                      type: string
                    moment:
                      description: Moment says when a hook runs, and for which change.
                      type: string
                    outcome:
                      description: Outcome is how far the run has come.
                      enum:
                      - Running
                      - Succeeded
                      - Failed
                      type: string
                    retries:
                      description: Retries counts the times that a person had this
                        spec run again after it failed.
                      format: int32
                      type: integer
                    spec:
                      description: Spec is a hash of the spec.
                      type: string
                    token:
                      description: Token is a hash of the manual trigger as it was
                        when the run failed.
                      type: string
                  required:
                  - job
                  - spec
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              owner:
                description: Owner is the UID of the object that the state belongs
                  to.
                type: string
              prune:
                description: Prune is the inventory of what may have been applied.
                properties:
                  approvals:
                    description: Approvals counts the approvals that were used, so
                      that none works twice.
                    format: int64
                    type: integer
                  gone:
                    description: |-
                      Gone lists the objects that were recently seen to be gone. They are still
                      looked for, since an apply that is on its way may bring them back.
                    items:
                      description: Gone is an object that has left the inventory,
                        and is still looked for.
                      properties:
                        apiVersion:
                          description: APIVersion is the group and version, such as
                            apps/v1.
                          type: string
                        kind:
                          description: Kind is the object's kind.
                          type: string
                        name:
                          description: Name is the object's name.
                          type: string
                        namespace:
                          description: |-
                            Namespace is where the object lives. It is empty for a cluster-scoped object,
                            and only for one.
                          type: string
                        until:
                          description: Until is when no apply can bring the object
                            back any more.
                          format: date-time
                          type: string
                      required:
                      - apiVersion
                      - kind
                      - name
                      - until
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  inventory:
                    description: |-
                      Inventory lists each object from before it is applied until it is seen to be
                      gone or someone else's. It holds no UIDs, which a restore may change.
                    items:
                      description: Entry is an object in the inventory.
                      properties:
                        adopted:
                          description: |-
                            Adopted is set on an object that was there before us. When it is no longer
                            desired, it is released and not deleted.
                          type: boolean
                        apiVersion:
                          description: APIVersion is the group and version, such as
                            apps/v1.
                          type: string
                        approved:
                          description: Approved is set once the object's deletion
                            has been approved.
                          type: boolean
                        kind:
                          description: Kind is the object's kind.
                          type: string
                        name:
                          description: Name is the object's name.
                          type: string
                        namespace:
                          description: |-
                            Namespace is where the object lives. It is empty for a cluster-scoped object,
                            and only for one.
                          type: string
                        new:
                          description: |-
                            New is set on an object that joined the inventory while others were leaving
                            it, until they have gone. It is left out of the total for maxPercent.
                          type: boolean
                        released:
                          description: |-
                            Released is set on an object that has become someone else's. It is never
                            deleted, and is listed only while its Namespace or its
                            CustomResourceDefinition is, to keep that from being deleted.
                          type: boolean
                        unlisted:
                          description: |-
                            Unlisted is set on a Namespace or a CustomResourceDefinition once its deletion
                            has been approved although its contents could not be listed.
                          type: boolean
                      required:
                      - apiVersion
                      - kind
                      - name
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  owner:
                    description: Owner is the UID of the object that the state belongs
                      to.
                    type: string
                  version:
                    description: Version is the format of the state. It is 0 before
                      the first step.
                    format: int32
                    minimum: 0
                    type: integer
                  wave:
                    description: Wave is the number of the wave that is being deleted,
                      if any.
                    format: int32
                    type: integer
                  waveStartedAt:
                    description: WaveStartedAt is when that wave began.
                    format: date-time
                    type: string
                type: object
              readError:
                description: ReadError is why the cluster last did not answer. It
                  is cleared when it does.
                type: string
              recovery:
                description: Recovery is how far the target has resumed after a restore.
                properties:
                  enteredAt:
                    description: EnteredAt is when the stage was entered.
                    format: date-time
                    type: string
                  owner:
                    description: Owner is the UID of the object that the state belongs
                      to.
                    type: string
                  passingSince:
                    description: PassingSince is when the hold before the next stage
                      began.
                    format: date-time
                    type: string
                  stage:
                    description: |-
                      Stage is how far the latest recovery has come. It is empty if there has
                      never been one.
                    enum:
                    - Paused
                    - ObserveOnly
                    - ApplyWithoutPrune
                    - Normal
                    type: string
                  startedAt:
                    description: StartedAt is when the latest recovery began.
                    format: date-time
                    type: string
                  tokens:
                    description: |-
                      Tokens are those that have started a recovery, oldest first. None of
                      them starts another.
                    items:
                      maxLength: 256
                      type: string
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                  version:
                    description: Version is the format of the state. It is 0 before
                      the first step.
                    format: int32
                    minimum: 0
                    type: integer
                type: object
              regression:
                description: Regression is set while a change that worked is no longer
                  seen to.
                properties:
                  byMetrics:
                    description: ByMetrics says that a metric rule has failed. That
                      stands once the soak is over.
                    type: boolean
                  health:
                    description: Health is never Healthy. It is Unknown if a soak
                      cannot see the target.
                    enum:
                    - Healthy
                    - Suspended
                    - Progressing
                    - Missing
                    - Degraded
                    - Unknown
                    type: string
                  message:
                    description: Message says what is wrong.
                    type: string
                  since:
                    description: Since is when the target was first seen to be unhealthy.
                    format: date-time
                    type: string
                type: object
              request:
                description: Request is set while a delete waits for an approval.
                properties:
                  message:
                    description: Message names what would be deleted.
                    type: string
                  reason:
                    description: Reason is why it needs an approval, such as TooMany.
                    type: string
                  token:
                    description: Token is the value that approves it.
                    type: string
                type: object
              rewritten:
                description: |-
                  Rewritten has a hash of each object that the server stores otherwise than it was sent, with
                  those differences. They are no drift.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              serial:
                description: |-
                  Serial counts the changes. It goes on each object that is written, so a higher one there
                  shows that the state has gone back in time.
                format: int32
                type: integer
              teardown:
                description: Teardown is set once the owner is deleted, if its objects
                  are to be removed.
                properties:
                  stage:
                    description: Stage is how far it has come.
                    enum:
                    - Removing
                    - Removed
                    - Clearing
                    type: string
                  startedAt:
                    description: StartedAt is when the owner was first seen to be
                      deleted.
                    format: date-time
                    type: string
                type: object
              turn:
                description: Turn is what a child remembers of its present assignment.
                properties:
                  content:
                    description: Content is a hash of the objects that landed, without
                      the values of Secrets.
                    type: string
                  halted:
                    description: |-
                      Halted says that the child has seen a halt. It lasts until no drift is left that was
                      found meanwhile.
                    type: boolean
                  soakEndedAt:
                    description: SoakEndedAt repeats that of the assignment, once
                      the target has been seen healthy since.
                    format: date-time
                    type: string
                  wantedSince:
                    description: WantedSince is set while the child asks for another
                      turn.
                    format: date-time
                    type: string
                type: object
              unpruned:
                description: |-
                  Unpruned has a hash of each revision of a child that dropped objects and has not pruned them, as
                  for lack of an approval. Such a revision may lack them by mistake, so a rollback to it keeps the limits of a prune.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              version:
                description: Version is the format of the state. It is 0 before the
                  first step.
                format: int32
                minimum: 0
                type: integer
              writeError:
                description: |-
                  WriteError is why the cluster last refused a write, if the caller could not say
                  which. It is cleared when nothing is left to write, and by a new change.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
