# yaml-language-server: $schema=../../schemas/scenario.json
# Written from the source and chart of dns-api 0.2.5. The steps up to the recovery have been run against the real
# controller, built from that source: they fail without the fix, and pass with it. The steps on a terminating intent
# have been run only against relproof's stand-in, and none against the published image.
schema: relproof.scenario/v1
name: dns-api recovers from a deleted EndpointRecordSet
within: 15s

setup:
  - file: gateway-api.yaml
  # The manager starts its webhook server whatever the values say, and without cert-manager nothing makes this.
  - tlsSecret:
      name: dns-api-webhook-server-cert
      hosts: [dns-api-webhook-service.dns-api-system.svc]

install:
  name: dns-api
  namespace: dns-api-system
  values:
    inline:
      certManager: {enabled: false}
      # The webhooks then have no CA bundle.
      webhook: {failurePolicy: Ignore}

objects:
  gateway: {apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, name: relproof-gateway}
  route: {apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, name: relproof-route}
  intent:
    apiVersion: endpoint.dns.appthrust.io/v1alpha1
    kind: EndpointRecordSet
    namespace: dns-api-system
    labels:
      app.kubernetes.io/managed-by: dns-api-gateway-endpoint
      gateway.endpoint.dns.appthrust.io/gateway-name: relproof-gateway

# No Gateway implementation runs, so the steps write the statuses that one would.
steps:
  - apply:
      object: gateway
      with: {spec: {gatewayClassName: proof, listeners: [{name: http, protocol: HTTP, port: 80}]}}
  - status: &first-status {object: gateway, with: {addresses: [{type: IPAddress, value: 192.0.2.10}]}}
  - apply: {object: route, with: {spec: {parentRefs: [{name: relproof-gateway}], hostnames: [shop.example.com]}}}
  - &accept
    name: accept the route
    status:
      object: route
      with:
        parents:
          - parentRef: {name: relproof-gateway}
            controllerName: example.com/proof
            conditions: [{type: Accepted, status: "True"}]
  - name: the intent is made
    eventually: &first-address
      object: intent
      count: 1
      # After a restart, the pod is ready half a minute before it holds the leader lease.
      within: 60s
      match: {spec: {hostnames: [shop.example.com], targets: [{type: IPAddress, value: 192.0.2.10}]}}

  # The route is accepted again while its intent is still terminating.
  - remember: {object: intent}
  - addFinalizer: &finalizer {object: intent, name: example.com/proof}
  - &settle
    name: the controller's cache sees the intent
    quiet: {objects: [intent], for: 1s}
  - &withdraw
    name: withdraw the route's acceptance
    status:
      object: route
      with:
        parents:
          - parentRef: {name: relproof-gateway}
            controllerName: example.com/proof
            conditions: [{type: Accepted, status: "False"}]
  - &terminating
    name: the intent is terminating
    eventually: {object: intent, match: {metadata: {deletionGracePeriodSeconds: 0}}}
  - *accept
  - name: the controller goes quiet, so that no parent's event is left to rescue it
    quiet: {objects: [gateway, route, intent], for: 2s}

  - name: the parents stay untouched
    unchanged:
      objects: [gateway, route]
      during:
        - removeFinalizer: *finalizer
        - name: the deletion alone brings the intent back
          recreated: {object: intent}
        - eventually: *first-address
        - quiet: {objects: [intent], for: 1s}

  - name: its resourceVersion stays put
    unchanged: {objects: [intent], for: 3s}

  # A controller that watches its intents recovers even if it still writes to a dying one.
  - remember: {object: intent}
  - addFinalizer: *finalizer
  - *withdraw
  - *terminating
  - quiet: {objects: [intent], for: 500ms}
  - name: a terminating intent is left unwritten
    unchanged:
      objects: [intent]
      for: 2s
      during:
        - status: {object: gateway, with: {addresses: [{type: IPAddress, value: 192.0.2.30}]}}
        - *accept
  - status: *first-status
  - removeFinalizer: *finalizer
  - recreated: {object: intent}
  - eventually: *first-address
  - *settle

  - status: {object: gateway, with: {addresses: [{type: IPAddress, value: 192.0.2.20}]}}
  - name: a new address reaches it
    eventually: {object: intent, match: {spec: {targets: [{type: IPAddress, value: 192.0.2.20}]}}}

  - *withdraw
  - name: the withdrawal removes it
    gone: {object: intent}
  - name: it stays away
    always: {object: intent, count: 0, for: 1s}
