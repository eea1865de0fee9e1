# Alerting rules for an operator that uses settle. Load this file in Prometheus, or put its
# groups in the spec of a PrometheusRule. The labels namespace and name are those of the owner, so
# scrape the operator with honor_labels.
groups:
- name: settle
  rules:
  - alert: SettleRolloutStalled
    expr: max by (controller, namespace, name, reason) (settle_rollout_stalled) > 0
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: The rollout {{ $labels.namespace }}/{{ $labels.name }} needs someone to step in ({{ $labels.reason }}).
      description: Its Ready condition says what has happened, and what to do.
  - alert: SettleRolloutLeavesTargetsBehind
    expr: max by (controller, namespace, name) (settle_rollout_targets{state="deferred"}) > 0
    for: 6h
    labels: {severity: info}
    annotations:
      summary: The rollout {{ $labels.namespace }}/{{ $labels.name }} has passed over {{ $value }} of its targets for hours.
      description: They are paused or unreachable, and lack the latest revision.
  - alert: SettleDeliveryStalled
    expr: count by (controller, reason) (max by (controller, namespace, name, reason) (settle_delivery_stalled)) > 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: Deliveries need someone to step in ({{ $labels.reason }}), and their number is {{ $value }}.
      description: The series settle_delivery_stalled names them.
  - alert: SettleMemberDown
    expr: max by (member) (settle_delivery_member_up) == 0
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: The cluster {{ $labels.member }} does not answer, or refuses the operator's credentials.
      description: Nothing is delivered to it or healed there.
  - alert: SettleKeepsHealing
    expr: sum by (controller) (increase(settle_delivery_heals_total[30m])) > 0
    for: 2h
    labels: {severity: info}
    annotations:
      summary: The controller {{ $labels.controller }} has been healing drift for hours.
      description: Another writer may be fighting over an object. A diff rule can give it the field.
