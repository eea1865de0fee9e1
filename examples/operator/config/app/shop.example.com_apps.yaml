---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: apps.shop.example.com
spec:
  group: shop.example.com
  names:
    kind: App
    listKind: AppList
    plural: apps
    singular: app
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    name: v1alpha1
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
              image:
                type: string
            required:
            - image
            type: object
          status:
            properties:
              address:
                type: string
              conditions:
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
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
                      installed:
                        type: boolean
                      number:
                        format: int32
                        type: integer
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
                      since:
                        format: date-time
                        type: string
                      tried:
                        type: boolean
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
                  version:
                    format: int32
                    minimum: 0
                    type: integer
                  writeError:
                    type: string
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
