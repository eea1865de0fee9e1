---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: embeddings.test.example.com
spec:
  group: test.example.com
  names:
    kind: Embedding
    listKind: EmbeddingList
    plural: embeddings
    singular: embedding
  scope: Namespaced
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              assessment:
                properties:
                  asyncPropagation:
                    properties:
                      builtInGroups:
                        items:
                          maxLength: 253
                          type: string
                        maxItems: 256
                        type: array
                        x-kubernetes-list-type: set
                      gitOpsSyncDelay:
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      operatorReconcileDelay:
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      presets:
                        items:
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
                    format: int32
                    minimum: 1
                    type: integer
                  failureLimit:
                    format: int32
                    minimum: 0
                    type: integer
                  metrics:
                    items:
                      properties:
                        absoluteMargin:
                          allOf:
                          - pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          - pattern: ^[^eE]*([eE][+-]?[0-9]{1,3}|Ei?)?$
                          anyOf:
                          - type: integer
                          - type: string
                          maxLength: 40
                          x-kubernetes-int-or-string: true
                        controlQuery:
                          type: string
                        counter:
                          type: boolean
                        higherIsBetter:
                          type: boolean
                        marginPercent:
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
                          maxLength: 40
                          x-kubernetes-int-or-string: true
                        min:
                          allOf:
                          - pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          - pattern: ^[^eE]*([eE][+-]?[0-9]{1,3}|Ei?)?$
                          anyOf:
                          - type: integer
                          - type: string
                          maxLength: 40
                          x-kubernetes-int-or-string: true
                        name:
                          maxLength: 128
                          minLength: 1
                          type: string
                        onMissing:
                          enum:
                          - Wait
                          - Fail
                          - Zero
                          type: string
                        query:
                          type: string
                        scoreOnly:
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
                    format: int32
                    maximum: 1000
                    minimum: 0
                    type: integer
                  noData:
                    enum:
                    - Wait
                    - Ignore
                    - Fail
                    type: string
                  pollInterval:
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                    type: string
                  proactiveAlertDelay:
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                    type: string
                  propagationTimeout:
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                    type: string
                  stabilizationWindow:
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                    type: string
                  validityWindow:
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                    type: string
                  weights:
                    properties:
                      alerts:
                        format: int32
                        minimum: 0
                        type: integer
                      health:
                        format: int32
                        minimum: 0
                        type: integer
                      metrics:
                        format: int32
                        minimum: 0
                        type: integer
                    type: object
                type: object
              assignment:
                properties:
                  abandon:
                    type: boolean
                  approval:
                    type: string
                  attempt:
                    format: int32
                    type: integer
                  contentRef:
                    type: string
                  halted:
                    type: boolean
                  inFlight:
                    type: boolean
                  leftAt:
                    format: date-time
                    type: string
                  newcomer:
                    type: boolean
                  orphaned:
                    type: boolean
                  revision:
                    type: string
                  rollBack:
                    type: boolean
                  soakEndedAt:
                    format: date-time
                    type: string
                  spentApprovals:
                    format: int32
                    type: integer
                  stage:
                    type: string
                required:
                - attempt
                - revision
                type: object
              backoff:
                properties:
                  factorPercent:
                    format: int32
                    maximum: 10000
                    minimum: 100
                    type: integer
                  initial:
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                    type: string
                  jitterPercent:
                    format: int32
                    maximum: 100
                    minimum: 0
                    type: integer
                  max:
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                    type: string
                type: object
              breaker:
                properties:
                  backoff:
                    properties:
                      factorPercent:
                        format: int32
                        maximum: 10000
                        minimum: 100
                        type: integer
                      initial:
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      jitterPercent:
                        format: int32
                        maximum: 100
                        minimum: 0
                        type: integer
                      max:
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                    type: object
                  failureThreshold:
                    format: int32
                    minimum: 1
                    type: integer
                type: object
              check:
                properties:
                  awaitAbsence:
                    type: boolean
                  evaluateCEL:
                    items:
                      properties:
                        name:
                          type: string
                        rule:
                          type: string
                      required:
                      - rule
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  featureID:
                    enum:
                    - Helm
                    - Kustomize
                    - Resources
                    type: string
                  group:
                    type: string
                  jobCheck:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  kind:
                    type: string
                  labelFilters:
                    items:
                      properties:
                        key:
                          type: string
                        operation:
                          enum:
                          - Equal
                          - Different
                          - Has
                          - DoesNotHave
                          type: string
                        value:
                          type: string
                      required:
                      - key
                      - operation
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  metricQueries:
                    items:
                      properties:
                        name:
                          type: string
                        query:
                          type: string
                      required:
                      - name
                      - query
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  metricSource:
                    properties:
                      path:
                        type: string
                      secretRef:
                        properties:
                          name:
                            type: string
                          namespace:
                            type: string
                        required:
                        - name
                        type: object
                      url:
                        type: string
                    required:
                    - url
                    type: object
                  name:
                    type: string
                  namespace:
                    type: string
                  script:
                    type: string
                  version:
                    type: string
                type: object
              consistency:
                properties:
                  disabled:
                    type: boolean
                  initialRetryDelay:
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                    type: string
                  maxRetryDelay:
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                    type: string
                  timeout:
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                    type: string
                  unknownOutcomeWait:
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                    type: string
                type: object
              delay:
                properties:
                  builtInGroups:
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: set
                  gitOpsSyncDelay:
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                    type: string
                  operatorReconcileDelay:
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                    type: string
                  presets:
                    items:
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
              delivery:
                properties:
                  adoption:
                    enum:
                    - IfUnchanged
                    - Always
                    type: string
                  assessment:
                    properties:
                      asyncPropagation:
                        properties:
                          builtInGroups:
                            items:
                              maxLength: 253
                              type: string
                            maxItems: 256
                            type: array
                            x-kubernetes-list-type: set
                          gitOpsSyncDelay:
                            pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                            type: string
                          operatorReconcileDelay:
                            pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                            type: string
                          presets:
                            items:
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
                        format: int32
                        minimum: 1
                        type: integer
                      failureLimit:
                        format: int32
                        minimum: 0
                        type: integer
                      metrics:
                        items:
                          properties:
                            absoluteMargin:
                              allOf:
                              - pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              - pattern: ^[^eE]*([eE][+-]?[0-9]{1,3}|Ei?)?$
                              anyOf:
                              - type: integer
                              - type: string
                              maxLength: 40
                              x-kubernetes-int-or-string: true
                            controlQuery:
                              type: string
                            counter:
                              type: boolean
                            higherIsBetter:
                              type: boolean
                            marginPercent:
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
                              maxLength: 40
                              x-kubernetes-int-or-string: true
                            min:
                              allOf:
                              - pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              - pattern: ^[^eE]*([eE][+-]?[0-9]{1,3}|Ei?)?$
                              anyOf:
                              - type: integer
                              - type: string
                              maxLength: 40
                              x-kubernetes-int-or-string: true
                            name:
                              maxLength: 128
                              minLength: 1
                              type: string
                            onMissing:
                              enum:
                              - Wait
                              - Fail
                              - Zero
                              type: string
                            query:
                              type: string
                            scoreOnly:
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
                        format: int32
                        maximum: 1000
                        minimum: 0
                        type: integer
                      noData:
                        enum:
                        - Wait
                        - Ignore
                        - Fail
                        type: string
                      pollInterval:
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      proactiveAlertDelay:
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      propagationTimeout:
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      stabilizationWindow:
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      validityWindow:
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      weights:
                        properties:
                          alerts:
                            format: int32
                            minimum: 0
                            type: integer
                          health:
                            format: int32
                            minimum: 0
                            type: integer
                          metrics:
                            format: int32
                            minimum: 0
                            type: integer
                        type: object
                    type: object
                  breaker:
                    properties:
                      backoff:
                        properties:
                          factorPercent:
                            format: int32
                            maximum: 10000
                            minimum: 100
                            type: integer
                          initial:
                            pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                            type: string
                          jitterPercent:
                            format: int32
                            maximum: 100
                            minimum: 0
                            type: integer
                          max:
                            pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                            type: string
                        type: object
                      failureThreshold:
                        format: int32
                        minimum: 1
                        type: integer
                    type: object
                  diff:
                    properties:
                      rules:
                        items:
                          properties:
                            durations:
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            exact:
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            group:
                              type: string
                            ignore:
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            ignoreManagers:
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            kind:
                              type: string
                            lists:
                              items:
                                properties:
                                  keys:
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  path:
                                    minLength: 1
                                    type: string
                                required:
                                - path
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            name:
                              type: string
                            namespace:
                              type: string
                            quantities:
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  drift:
                    properties:
                      authorPeriods:
                        items:
                          properties:
                            kind:
                              minLength: 1
                              type: string
                            period:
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
                        format: int32
                        minimum: 1
                        type: integer
                      defaultPeriod:
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      eventInterval:
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      failureBackoff:
                        properties:
                          factorPercent:
                            format: int32
                            maximum: 10000
                            minimum: 100
                            type: integer
                          initial:
                            pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                            type: string
                          jitterPercent:
                            format: int32
                            maximum: 100
                            minimum: 0
                            type: integer
                          max:
                            pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                            type: string
                        type: object
                      healBackoff:
                        properties:
                          factorPercent:
                            format: int32
                            maximum: 10000
                            minimum: 100
                            type: integer
                          initial:
                            pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                            type: string
                          jitterPercent:
                            format: int32
                            maximum: 100
                            minimum: 0
                            type: integer
                          max:
                            pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                            type: string
                        type: object
                      jitterPercent:
                        format: int32
                        maximum: 100
                        minimum: 0
                        type: integer
                      kindPeriods:
                        items:
                          properties:
                            kind:
                              minLength: 1
                              type: string
                            period:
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
                        enum:
                        - Heal
                        - Observe
                        type: string
                      pendingInterval:
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      period:
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      quietWindow:
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      spreadWindow:
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      terminalInterval:
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                    type: object
                  onDelete:
                    enum:
                    - Leave
                    - Remove
                    type: string
                  prune:
                    properties:
                      allowEmpty:
                        type: boolean
                      applyTimeout:
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      listContents:
                        type: boolean
                      maxCount:
                        format: int32
                        minimum: 0
                        type: integer
                      maxPercent:
                        format: int32
                        maximum: 100
                        minimum: 0
                        type: integer
                      retryInterval:
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      stuckAfter:
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                    type: object
                  recovery:
                    properties:
                      checks:
                        items:
                          properties:
                            name:
                              maxLength: 63
                              pattern: ^[A-Za-z0-9][A-Za-z0-9._/-]*$
                              type: string
                            stage:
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
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      pollInterval:
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                    type: object
                type: object
              diff:
                properties:
                  rules:
                    items:
                      properties:
                        durations:
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        exact:
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        group:
                          type: string
                        ignore:
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        ignoreManagers:
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        kind:
                          type: string
                        lists:
                          items:
                            properties:
                              keys:
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                              path:
                                minLength: 1
                                type: string
                            required:
                            - path
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        name:
                          type: string
                        namespace:
                          type: string
                        quantities:
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              drift:
                properties:
                  authorPeriods:
                    items:
                      properties:
                        kind:
                          minLength: 1
                          type: string
                        period:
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
                    format: int32
                    minimum: 1
                    type: integer
                  defaultPeriod:
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                    type: string
                  eventInterval:
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                    type: string
                  failureBackoff:
                    properties:
                      factorPercent:
                        format: int32
                        maximum: 10000
                        minimum: 100
                        type: integer
                      initial:
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      jitterPercent:
                        format: int32
                        maximum: 100
                        minimum: 0
                        type: integer
                      max:
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                    type: object
                  healBackoff:
                    properties:
                      factorPercent:
                        format: int32
                        maximum: 10000
                        minimum: 100
                        type: integer
                      initial:
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      jitterPercent:
                        format: int32
                        maximum: 100
                        minimum: 0
                        type: integer
                      max:
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                    type: object
                  jitterPercent:
                    format: int32
                    maximum: 100
                    minimum: 0
                    type: integer
                  kindPeriods:
                    items:
                      properties:
                        kind:
                          minLength: 1
                          type: string
                        period:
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
                    enum:
                    - Heal
                    - Observe
                    type: string
                  pendingInterval:
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                    type: string
                  period:
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                    type: string
                  quietWindow:
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                    type: string
                  spreadWindow:
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                    type: string
                  terminalInterval:
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                    type: string
                type: object
              expressions:
                properties:
                  apiVersion:
                    type: string
                  current:
                    type: string
                  failed:
                    type: string
                  inProgress:
                    type: string
                  kind:
                    type: string
                type: object
              objectives:
                properties:
                  accept:
                    properties:
                      rpo:
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      rto:
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                    type: object
                  execute:
                    properties:
                      rpo:
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      rto:
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                    type: object
                type: object
              prune:
                properties:
                  allowEmpty:
                    type: boolean
                  applyTimeout:
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                    type: string
                  listContents:
                    type: boolean
                  maxCount:
                    format: int32
                    minimum: 0
                    type: integer
                  maxPercent:
                    format: int32
                    maximum: 100
                    minimum: 0
                    type: integer
                  retryInterval:
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                    type: string
                  stuckAfter:
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                    type: string
                type: object
              recovery:
                properties:
                  checks:
                    items:
                      properties:
                        name:
                          maxLength: 63
                          pattern: ^[A-Za-z0-9][A-Za-z0-9._/-]*$
                          type: string
                        stage:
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
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                    type: string
                  pollInterval:
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                    type: string
                type: object
              rerun:
                properties:
                  backoff:
                    properties:
                      factorPercent:
                        format: int32
                        maximum: 10000
                        minimum: 100
                        type: integer
                      initial:
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                      jitterPercent:
                        format: int32
                        maximum: 100
                        minimum: 0
                        type: integer
                      max:
                        pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                        type: string
                    type: object
                  visibleWithin:
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                    type: string
                type: object
              rollout:
                properties:
                  abortRevision:
                    maxLength: 256
                    type: string
                  approvals:
                    items:
                      properties:
                        revision:
                          maxLength: 256
                          minLength: 1
                          type: string
                        stage:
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
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                    type: string
                  expediteRevision:
                    maxLength: 256
                    type: string
                  growth:
                    properties:
                      factor:
                        format: int32
                        minimum: 2
                        type: integer
                      initial:
                        anyOf:
                        - type: integer
                        - type: string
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
                    pattern: ^0*([0-9]{1,9}|([0-9]{1,2}|100)%)$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must not be negative
                      rule: self >= 0 || self > ''
                  maxUpdate:
                    anyOf:
                    - type: integer
                    - type: string
                    pattern: ^0*([1-9][0-9]{0,8}|([1-9][0-9]?|100)%)$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be at least 1; omit it for the default
                      rule: self != 0 && (self > 0 || self > '')
                  onFailure:
                    enum:
                    - Halt
                    - RollBack
                    type: string
                  onNewRevision:
                    enum:
                    - Supersede
                    - Finish
                    type: string
                  onOverlap:
                    enum:
                    - UseFirst
                    - UseLast
                    - Reject
                    type: string
                  onRegression:
                    enum:
                    - Count
                    - Ignore
                    type: string
                  onTimeout:
                    enum:
                    - Fail
                    - Halt
                    type: string
                  onUnmatched:
                    enum:
                    - UpdateLast
                    - Skip
                    - Reject
                    type: string
                  pacing:
                    enum:
                    - Batch
                    - Window
                    type: string
                  paused:
                    type: boolean
                  progressDeadline:
                    maxLength: 80
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                    type: string
                    x-kubernetes-validations:
                    - message: must be at least 1s
                      rule: duration(self) >= duration('1s')
                  retryToken:
                    maxLength: 256
                    type: string
                  revertHistory:
                    format: int32
                    maximum: 16
                    minimum: 0
                    type: integer
                  soak:
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                    type: string
                  spacing:
                    pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                    type: string
                  stages:
                    items:
                      properties:
                        maxFailures:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^0*([0-9]{1,9}|([0-9]{1,2}|100)%)$
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: must not be negative
                            rule: self >= 0 || self > ''
                        maxUpdate:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^0*([1-9][0-9]{0,8}|([1-9][0-9]?|100)%)$
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: must be at least 1; omit it for the default
                            rule: self != 0 && (self > 0 || self > '')
                        name:
                          maxLength: 63
                          minLength: 1
                          type: string
                        optional:
                          type: boolean
                        requireApproval:
                          type: boolean
                        selector:
                          properties:
                            matchExpressions:
                              items:
                                properties:
                                  key:
                                    type: string
                                  operator:
                                    type: string
                                  values:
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
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                        soak:
                          pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                          type: string
                        wait:
                          pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                  topology:
                    properties:
                      key:
                        maxLength: 317
                        minLength: 1
                        type: string
                      maxDomains:
                        format: int32
                        minimum: 1
                        type: integer
                      maxPerDomain:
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
                    items:
                      properties:
                        duration:
                          maxLength: 80
                          pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                          type: string
                          x-kubernetes-validations:
                          - message: must be at least 1s
                            rule: duration(self) >= duration('1s')
                        end:
                          maxLength: 256
                          pattern: ^\s*[^\s=@]+(\s+[^\s=@]+){4}\s*$
                          type: string
                        from:
                          format: date-time
                          type: string
                        kind:
                          enum:
                          - Allow
                          - Deny
                          type: string
                        name:
                          maxLength: 63
                          minLength: 1
                          type: string
                        schedule:
                          maxLength: 256
                          pattern: ^\s*[^\s=@]+(\s+[^\s=@]+){4}\s*$
                          type: string
                        selector:
                          properties:
                            matchExpressions:
                              items:
                                properties:
                                  key:
                                    type: string
                                  operator:
                                    type: string
                                  values:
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
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                        stages:
                          items:
                            maxLength: 63
                            type: string
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: atomic
                        timeZone:
                          maxLength: 63
                          type: string
                        until:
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
              rollouts:
                items:
                  properties:
                    abortRevision:
                      maxLength: 256
                      type: string
                    approvals:
                      items:
                        properties:
                          revision:
                            maxLength: 256
                            minLength: 1
                            type: string
                          stage:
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
                      pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                      type: string
                    expediteRevision:
                      maxLength: 256
                      type: string
                    growth:
                      properties:
                        factor:
                          format: int32
                          minimum: 2
                          type: integer
                        initial:
                          anyOf:
                          - type: integer
                          - type: string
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
                      pattern: ^0*([0-9]{1,9}|([0-9]{1,2}|100)%)$
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: must not be negative
                        rule: self >= 0 || self > ''
                    maxUpdate:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^0*([1-9][0-9]{0,8}|([1-9][0-9]?|100)%)$
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: must be at least 1; omit it for the default
                        rule: self != 0 && (self > 0 || self > '')
                    onFailure:
                      enum:
                      - Halt
                      - RollBack
                      type: string
                    onNewRevision:
                      enum:
                      - Supersede
                      - Finish
                      type: string
                    onOverlap:
                      enum:
                      - UseFirst
                      - UseLast
                      - Reject
                      type: string
                    onRegression:
                      enum:
                      - Count
                      - Ignore
                      type: string
                    onTimeout:
                      enum:
                      - Fail
                      - Halt
                      type: string
                    onUnmatched:
                      enum:
                      - UpdateLast
                      - Skip
                      - Reject
                      type: string
                    pacing:
                      enum:
                      - Batch
                      - Window
                      type: string
                    paused:
                      type: boolean
                    progressDeadline:
                      maxLength: 80
                      pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                      type: string
                      x-kubernetes-validations:
                      - message: must be at least 1s
                        rule: duration(self) >= duration('1s')
                    retryToken:
                      maxLength: 256
                      type: string
                    revertHistory:
                      format: int32
                      maximum: 16
                      minimum: 0
                      type: integer
                    soak:
                      pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                      type: string
                    spacing:
                      pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                      type: string
                    stages:
                      items:
                        properties:
                          maxFailures:
                            anyOf:
                            - type: integer
                            - type: string
                            pattern: ^0*([0-9]{1,9}|([0-9]{1,2}|100)%)$
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: must not be negative
                              rule: self >= 0 || self > ''
                          maxUpdate:
                            anyOf:
                            - type: integer
                            - type: string
                            pattern: ^0*([1-9][0-9]{0,8}|([1-9][0-9]?|100)%)$
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: must be at least 1; omit it for the default
                              rule: self != 0 && (self > 0 || self > '')
                          name:
                            maxLength: 63
                            minLength: 1
                            type: string
                          optional:
                            type: boolean
                          requireApproval:
                            type: boolean
                          selector:
                            properties:
                              matchExpressions:
                                items:
                                  properties:
                                    key:
                                      type: string
                                    operator:
                                      type: string
                                    values:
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
                                type: object
                            type: object
                            x-kubernetes-map-type: atomic
                          soak:
                            pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                            type: string
                          wait:
                            pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                            type: string
                        required:
                        - name
                        type: object
                      maxItems: 32
                      type: array
                      x-kubernetes-list-type: atomic
                    topology:
                      properties:
                        key:
                          maxLength: 317
                          minLength: 1
                          type: string
                        maxDomains:
                          format: int32
                          minimum: 1
                          type: integer
                        maxPerDomain:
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
                      items:
                        properties:
                          duration:
                            maxLength: 80
                            pattern: ^(0|([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4})$
                            type: string
                            x-kubernetes-validations:
                            - message: must be at least 1s
                              rule: duration(self) >= duration('1s')
                          end:
                            maxLength: 256
                            pattern: ^\s*[^\s=@]+(\s+[^\s=@]+){4}\s*$
                            type: string
                          from:
                            format: date-time
                            type: string
                          kind:
                            enum:
                            - Allow
                            - Deny
                            type: string
                          name:
                            maxLength: 63
                            minLength: 1
                            type: string
                          schedule:
                            maxLength: 256
                            pattern: ^\s*[^\s=@]+(\s+[^\s=@]+){4}\s*$
                            type: string
                          selector:
                            properties:
                              matchExpressions:
                                items:
                                  properties:
                                    key:
                                      type: string
                                    operator:
                                      type: string
                                    values:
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
                                type: object
                            type: object
                            x-kubernetes-map-type: atomic
                          stages:
                            items:
                              maxLength: 63
                              type: string
                            maxItems: 32
                            type: array
                            x-kubernetes-list-type: atomic
                          timeZone:
                            maxLength: 63
                            type: string
                          until:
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
                          rule: '!has(self.from) || !has(self.until) || self.from
                            < self.until'
                      maxItems: 32
                      type: array
                      x-kubernetes-list-type: atomic
                  type: object
                type: array
            required:
            - assessment
            - assignment
            - backoff
            - breaker
            - check
            - consistency
            - delay
            - delivery
            - diff
            - drift
            - expressions
            - objectives
            - prune
            - recovery
            - rerun
            - rollout
            type: object
          status:
            properties:
              assessment:
                properties:
                  alertCheckAt:
                    format: date-time
                    type: string
                  alertDecayRetries:
                    format: int32
                    type: integer
                  attempt:
                    format: int32
                    type: integer
                  baseline:
                    type: string
                  changedAt:
                    format: date-time
                    type: string
                  checkAt:
                    format: date-time
                    type: string
                  coverage:
                    format: int32
                    type: integer
                  deadline:
                    format: date-time
                    type: string
                  evidence:
                    enum:
                    - Landed
                    - Pending
                    - Failed
                    - Unknown
                    type: string
                  expectedAt:
                    format: date-time
                    type: string
                  failures:
                    format: int32
                    type: integer
                  finishedAt:
                    format: date-time
                    type: string
                  landedAt:
                    format: date-time
                    type: string
                  lastGood:
                    properties:
                      from:
                        format: date-time
                        type: string
                      none:
                        type: boolean
                      revision:
                        type: string
                      to:
                        format: date-time
                        type: string
                    type: object
                  message:
                    type: string
                  owner:
                    type: string
                  passes:
                    format: int32
                    type: integer
                  phase:
                    enum:
                    - Pending
                    - WaitingForPropagation
                    - Stabilizing
                    - Assessing
                    - Completed
                    - Failed
                    type: string
                  pollAt:
                    format: date-time
                    type: string
                  readings:
                    properties:
                      alerts:
                        properties:
                          finding:
                            enum:
                            - Good
                            - Unsettled
                            - Bad
                            - NoData
                            - Unknown
                            type: string
                          message:
                            type: string
                          score:
                            format: int32
                            maximum: 1000
                            minimum: 0
                            type: integer
                        type: object
                      health:
                        properties:
                          finding:
                            enum:
                            - Good
                            - Unsettled
                            - Bad
                            - NoData
                            - Unknown
                            type: string
                          message:
                            type: string
                          score:
                            format: int32
                            maximum: 1000
                            minimum: 0
                            type: integer
                        type: object
                      metrics:
                        properties:
                          finding:
                            enum:
                            - Good
                            - Unsettled
                            - Bad
                            - NoData
                            - Unknown
                            type: string
                          message:
                            type: string
                          score:
                            format: int32
                            maximum: 1000
                            minimum: 0
                            type: integer
                        type: object
                    type: object
                  reason:
                    type: string
                  revision:
                    type: string
                  score:
                    format: int32
                    maximum: 1000
                    minimum: 0
                    type: integer
                  unreadAt:
                    format: date-time
                    type: string
                  verdict:
                    enum:
                    - Effective
                    - Ineffective
                    - Inconclusive
                    type: string
                  version:
                    format: int32
                    minimum: 0
                    type: integer
                type: object
              breaker:
                properties:
                  attempt:
                    format: int32
                    type: integer
                  failures:
                    format: int32
                    type: integer
                  owner:
                    type: string
                  retryAt:
                    format: date-time
                    type: string
                  trips:
                    format: int32
                    type: integer
                  version:
                    format: int32
                    minimum: 0
                    type: integer
                type: object
              delivery:
                properties:
                  adopted:
                    type: boolean
                  assessment:
                    properties:
                      alertCheckAt:
                        format: date-time
                        type: string
                      alertDecayRetries:
                        format: int32
                        type: integer
                      attempt:
                        format: int32
                        type: integer
                      baseline:
                        type: string
                      changedAt:
                        format: date-time
                        type: string
                      checkAt:
                        format: date-time
                        type: string
                      coverage:
                        format: int32
                        type: integer
                      deadline:
                        format: date-time
                        type: string
                      evidence:
                        enum:
                        - Landed
                        - Pending
                        - Failed
                        - Unknown
                        type: string
                      expectedAt:
                        format: date-time
                        type: string
                      failures:
                        format: int32
                        type: integer
                      finishedAt:
                        format: date-time
                        type: string
                      landedAt:
                        format: date-time
                        type: string
                      lastGood:
                        properties:
                          from:
                            format: date-time
                            type: string
                          none:
                            type: boolean
                          revision:
                            type: string
                          to:
                            format: date-time
                            type: string
                        type: object
                      message:
                        type: string
                      owner:
                        type: string
                      passes:
                        format: int32
                        type: integer
                      phase:
                        enum:
                        - Pending
                        - WaitingForPropagation
                        - Stabilizing
                        - Assessing
                        - Completed
                        - Failed
                        type: string
                      pollAt:
                        format: date-time
                        type: string
                      readings:
                        properties:
                          alerts:
                            properties:
                              finding:
                                enum:
                                - Good
                                - Unsettled
                                - Bad
                                - NoData
                                - Unknown
                                type: string
                              message:
                                type: string
                              score:
                                format: int32
                                maximum: 1000
                                minimum: 0
                                type: integer
                            type: object
                          health:
                            properties:
                              finding:
                                enum:
                                - Good
                                - Unsettled
                                - Bad
                                - NoData
                                - Unknown
                                type: string
                              message:
                                type: string
                              score:
                                format: int32
                                maximum: 1000
                                minimum: 0
                                type: integer
                            type: object
                          metrics:
                            properties:
                              finding:
                                enum:
                                - Good
                                - Unsettled
                                - Bad
                                - NoData
                                - Unknown
                                type: string
                              message:
                                type: string
                              score:
                                format: int32
                                maximum: 1000
                                minimum: 0
                                type: integer
                            type: object
                        type: object
                      reason:
                        type: string
                      revision:
                        type: string
                      score:
                        format: int32
                        maximum: 1000
                        minimum: 0
                        type: integer
                      unreadAt:
                        format: date-time
                        type: string
                      verdict:
                        enum:
                        - Effective
                        - Ineffective
                        - Inconclusive
                        type: string
                      version:
                        format: int32
                        minimum: 0
                        type: integer
                    type: object
                  breaker:
                    properties:
                      attempt:
                        format: int32
                        type: integer
                      failures:
                        format: int32
                        type: integer
                      owner:
                        type: string
                      retryAt:
                        format: date-time
                        type: string
                      trips:
                        format: int32
                        type: integer
                      version:
                        format: int32
                        minimum: 0
                        type: integer
                    type: object
                  cause:
                    type: string
                  contested:
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  course:
                    properties:
                      content:
                        type: string
                      delivered:
                        type: boolean
                      failure:
                        type: string
                      generation:
                        format: int64
                        type: integer
                      inTheWay:
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: atomic
                      installed:
                        type: boolean
                      number:
                        format: int32
                        type: integer
                      obstructed:
                        type: boolean
                      occasion:
                        enum:
                        - Install
                        - Upgrade
                        - Rollback
                        type: string
                      owesPostInstall:
                        type: boolean
                      phase:
                        type: string
                      presumed:
                        type: boolean
                      restored:
                        type: boolean
                      resumed:
                        type: boolean
                      since:
                        format: date-time
                        type: string
                      survey:
                        properties:
                          absent:
                            type: boolean
                          differs:
                            type: boolean
                          unread:
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                      tried:
                        type: boolean
                      unreadSecrets:
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: atomic
                      withheld:
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  drift:
                    properties:
                      checkedAt:
                        format: date-time
                        type: string
                      failures:
                        format: int32
                        type: integer
                      healWithheld:
                        type: boolean
                      heals:
                        format: int32
                        type: integer
                      message:
                        type: string
                      nextCheckAt:
                        format: date-time
                        type: string
                      nextHealAt:
                        format: date-time
                        type: string
                      notConverging:
                        type: boolean
                      outcome:
                        enum:
                        - Synced
                        - Drifted
                        - Pending
                        - Failed
                        - Throttled
                        - Terminal
                        type: string
                      owner:
                        type: string
                      pathCount:
                        format: int32
                        type: integer
                      paths:
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: atomic
                      paused:
                        type: boolean
                      policyHash:
                        type: string
                      quietSince:
                        format: date-time
                        type: string
                      requestServed:
                        type: boolean
                      results:
                        format: int64
                        type: integer
                      revision:
                        type: string
                      syncedAt:
                        format: date-time
                        type: string
                      token:
                        type: string
                      version:
                        format: int32
                        minimum: 0
                        type: integer
                      watched:
                        type: string
                    type: object
                  driftAtLanding:
                    type: string
                  failures:
                    items:
                      properties:
                        apiVersion:
                          type: string
                        blocks:
                          type: boolean
                        kind:
                          type: string
                        message:
                          type: string
                        name:
                          type: string
                        namespace:
                          type: string
                        others:
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        refused:
                          type: boolean
                        retryAt:
                          format: date-time
                          type: string
                        tries:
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
                    items:
                      properties:
                        job:
                          type: string
                        message:
                          type: string
                        moment:
                          type: string
                        outcome:
                          enum:
                          - Running
                          - Succeeded
                          - Failed
                          type: string
                        retries:
                          format: int32
                          type: integer
                        spec:
                          type: string
                        token:
                          type: string
                      required:
                      - job
                      - spec
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  owner:
                    type: string
                  prune:
                    properties:
                      approvals:
                        format: int64
                        type: integer
                      gone:
                        items:
                          properties:
                            apiVersion:
                              type: string
                            kind:
                              type: string
                            name:
                              type: string
                            namespace:
                              type: string
                            until:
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
                        items:
                          properties:
                            adopted:
                              type: boolean
                            apiVersion:
                              type: string
                            approved:
                              type: boolean
                            kind:
                              type: string
                            name:
                              type: string
                            namespace:
                              type: string
                            new:
                              type: boolean
                            released:
                              type: boolean
                            unlisted:
                              type: boolean
                          required:
                          - apiVersion
                          - kind
                          - name
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      owner:
                        type: string
                      version:
                        format: int32
                        minimum: 0
                        type: integer
                      wave:
                        format: int32
                        type: integer
                      waveStartedAt:
                        format: date-time
                        type: string
                    type: object
                  readError:
                    type: string
                  recovery:
                    properties:
                      enteredAt:
                        format: date-time
                        type: string
                      owner:
                        type: string
                      passingSince:
                        format: date-time
                        type: string
                      stage:
                        enum:
                        - Paused
                        - ObserveOnly
                        - ApplyWithoutPrune
                        - Normal
                        type: string
                      startedAt:
                        format: date-time
                        type: string
                      tokens:
                        items:
                          maxLength: 256
                          type: string
                        maxItems: 16
                        type: array
                        x-kubernetes-list-type: atomic
                      version:
                        format: int32
                        minimum: 0
                        type: integer
                    type: object
                  regression:
                    properties:
                      byMetrics:
                        type: boolean
                      health:
                        enum:
                        - Healthy
                        - Suspended
                        - Progressing
                        - Missing
                        - Degraded
                        - Unknown
                        type: string
                      message:
                        type: string
                      since:
                        format: date-time
                        type: string
                    type: object
                  request:
                    properties:
                      message:
                        type: string
                      reason:
                        type: string
                      token:
                        type: string
                    type: object
                  rewritten:
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  serial:
                    format: int32
                    type: integer
                  teardown:
                    properties:
                      stage:
                        enum:
                        - Removing
                        - Removed
                        - Clearing
                        type: string
                      startedAt:
                        format: date-time
                        type: string
                    type: object
                  turn:
                    properties:
                      content:
                        type: string
                      halted:
                        type: boolean
                      soakEndedAt:
                        format: date-time
                        type: string
                      wantedSince:
                        format: date-time
                        type: string
                    type: object
                  unpruned:
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  version:
                    format: int32
                    minimum: 0
                    type: integer
                  writeError:
                    type: string
                type: object
              drift:
                properties:
                  checkedAt:
                    format: date-time
                    type: string
                  failures:
                    format: int32
                    type: integer
                  healWithheld:
                    type: boolean
                  heals:
                    format: int32
                    type: integer
                  message:
                    type: string
                  nextCheckAt:
                    format: date-time
                    type: string
                  nextHealAt:
                    format: date-time
                    type: string
                  notConverging:
                    type: boolean
                  outcome:
                    enum:
                    - Synced
                    - Drifted
                    - Pending
                    - Failed
                    - Throttled
                    - Terminal
                    type: string
                  owner:
                    type: string
                  pathCount:
                    format: int32
                    type: integer
                  paths:
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  paused:
                    type: boolean
                  policyHash:
                    type: string
                  quietSince:
                    format: date-time
                    type: string
                  requestServed:
                    type: boolean
                  results:
                    format: int64
                    type: integer
                  revision:
                    type: string
                  syncedAt:
                    format: date-time
                    type: string
                  token:
                    type: string
                  version:
                    format: int32
                    minimum: 0
                    type: integer
                  watched:
                    type: string
                type: object
              prune:
                properties:
                  approvals:
                    format: int64
                    type: integer
                  gone:
                    items:
                      properties:
                        apiVersion:
                          type: string
                        kind:
                          type: string
                        name:
                          type: string
                        namespace:
                          type: string
                        until:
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
                    items:
                      properties:
                        adopted:
                          type: boolean
                        apiVersion:
                          type: string
                        approved:
                          type: boolean
                        kind:
                          type: string
                        name:
                          type: string
                        namespace:
                          type: string
                        new:
                          type: boolean
                        released:
                          type: boolean
                        unlisted:
                          type: boolean
                      required:
                      - apiVersion
                      - kind
                      - name
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  owner:
                    type: string
                  version:
                    format: int32
                    minimum: 0
                    type: integer
                  wave:
                    format: int32
                    type: integer
                  waveStartedAt:
                    format: date-time
                    type: string
                type: object
              recovery:
                properties:
                  enteredAt:
                    format: date-time
                    type: string
                  owner:
                    type: string
                  passingSince:
                    format: date-time
                    type: string
                  stage:
                    enum:
                    - Paused
                    - ObserveOnly
                    - ApplyWithoutPrune
                    - Normal
                    type: string
                  startedAt:
                    format: date-time
                    type: string
                  tokens:
                    items:
                      maxLength: 256
                      type: string
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                  version:
                    format: int32
                    minimum: 0
                    type: integer
                type: object
              rerun:
                properties:
                  attempt:
                    format: int32
                    type: integer
                  failures:
                    format: int32
                    type: integer
                  idempotencyKey:
                    type: string
                  owner:
                    type: string
                  retryAt:
                    format: date-time
                    type: string
                  revision:
                    type: string
                  startedAt:
                    format: date-time
                    type: string
                  succeeded:
                    type: boolean
                  version:
                    format: int32
                    minimum: 0
                    type: integer
                type: object
              rollout:
                properties:
                  attempt:
                    format: int32
                    minimum: 0
                    type: integer
                  batchStarted:
                    format: int32
                    minimum: 0
                    type: integer
                  earlierGood:
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  earlierRevisions:
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  failures:
                    items:
                      properties:
                        alreadyBroken:
                          type: boolean
                        attempt:
                          format: int32
                          minimum: 0
                          type: integer
                        cause:
                          enum:
                          - Degraded
                          - TimedOut
                          - Regressed
                          - EarlierAttempt
                          type: string
                        degradedSince:
                          format: date-time
                          type: string
                        install:
                          type: boolean
                        since:
                          format: date-time
                          type: string
                        stage:
                          type: string
                        targets:
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        uids:
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  firstAttempt:
                    format: int32
                    minimum: 0
                    type: integer
                  fleetSize:
                    format: int32
                    minimum: 0
                    type: integer
                  flights:
                    items:
                      properties:
                        alreadyBroken:
                          type: boolean
                        attempt:
                          format: int32
                          minimum: 0
                          type: integer
                        degradedSince:
                          format: date-time
                          type: string
                        healthySince:
                          format: date-time
                          type: string
                        install:
                          type: boolean
                        phase:
                          enum:
                          - Updating
                          - Unapplied
                          - Held
                          - Soaking
                          - Relapsed
                          - Absent
                          type: string
                        since:
                          format: date-time
                          type: string
                        targets:
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        uids:
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  grown:
                    properties:
                      failed:
                        type: boolean
                      settled:
                        format: int32
                        minimum: 0
                        type: integer
                      size:
                        format: int32
                        minimum: 0
                        type: integer
                    type: object
                  history:
                    items:
                      properties:
                        cause:
                          type: string
                        endedAt:
                          format: date-time
                          type: string
                        outcome:
                          enum:
                          - Completed
                          - Halted
                          - RolledBack
                          - Superseded
                          type: string
                        revision:
                          type: string
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  lastGood:
                    properties:
                      attempt:
                        format: int32
                        minimum: 0
                        type: integer
                      revision:
                        type: string
                      touched:
                        format: int32
                        minimum: 0
                        type: integer
                    type: object
                  lastStartedAt:
                    format: date-time
                    type: string
                  messages:
                    items:
                      properties:
                        message:
                          type: string
                        target:
                          type: string
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  mostlyPassed:
                    type: boolean
                  nextRevision:
                    type: string
                  owner:
                    type: string
                  phase:
                    enum:
                    - Progressing
                    - Completed
                    - Halted
                    - RollingBack
                    - RolledBack
                    type: string
                  retryToken:
                    type: string
                  revert:
                    type: boolean
                  revision:
                    type: string
                  shrunkSince:
                    format: date-time
                    type: string
                  stages:
                    items:
                      properties:
                        name:
                          type: string
                        started:
                          type: boolean
                        waitingSince:
                          format: date-time
                          type: string
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  stop:
                    properties:
                      message:
                        type: string
                      reason:
                        type: string
                    type: object
                  unconfirmedSince:
                    format: date-time
                    type: string
                  version:
                    format: int32
                    minimum: 0
                    type: integer
                type: object
            required:
            - assessment
            - breaker
            - delivery
            - drift
            - prune
            - recovery
            - rerun
            - rollout
            type: object
        required:
        - spec
        - status
        type: object
    served: true
    storage: true
