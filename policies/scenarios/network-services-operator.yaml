# yaml-language-server: $schema=../../schemas/scenario.json
# This has been run only against relproof's stand-in controller. Its kinds and fields are those of
# network-services-operator 0.26.1, which predates the fix: the reasons Pending and DNSZoneInUse, and that the event is
# about the Gateway, are assumptions to confirm. The real operator also needs its own set-up, and writes the statuses
# of Domains itself.
schema: relproof.scenario/v1
name: DNSRecordsProgrammed tells a wait from a failure
within: 10s

setup:
  - file: gateway-api.yaml
  - file: refuse-record.yaml

objects:
  proxy: {apiVersion: networking.datumapis.com/v1alpha, kind: HTTPProxy, name: relproof-web}
  gateway: {apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, name: relproof-web}
  domain: {apiVersion: networking.datumapis.com/v1alpha, kind: Domain, name: relproof-example-com}
  zone: {apiVersion: dns.networking.miloapis.com/v1alpha1, kind: DNSZone, name: relproof-example-com}
  slow-domain: {apiVersion: networking.datumapis.com/v1alpha, kind: Domain, name: relproof-example-net}
  slow-zone: {apiVersion: dns.networking.miloapis.com/v1alpha1, kind: DNSZone, name: relproof-example-net}
  users-record: {apiVersion: dns.networking.miloapis.com/v1alpha1, kind: DNSRecordSet, name: relproof-taken}

steps:
  - apply: {object: domain, with: {spec: {domainName: example.com}}}
  - apply: {object: zone, with: {spec: {domainName: example.com, dnsZoneClassName: proof}}}
  - apply: {object: slow-domain, with: {spec: {domainName: example.net}}}
  - apply: {object: slow-zone, with: {spec: {domainName: example.net, dnsZoneClassName: proof}}}
  - status: &verify {object: domain, with: &verified {conditions: [{type: Verified, status: "True"}]}}
  - status: {object: slow-domain, with: *verified}
  - apply:
      object: users-record
      with:
        metadata:
          labels: {dns.datumapis.com/managed: "true", app.kubernetes.io/managed-by: someone-else}
          annotations: {dns.datumapis.com/hostname: taken.example.com}
        spec:
          dnsZoneRef: {name: relproof-example-com}
          recordType: A
          records: [{name: taken, a: {content: 192.0.2.1}}]

  - name: no DNSRecordFailed while the zone settles
    never:
      object: gateway
      event: &failed {reason: DNSRecordFailed}
      for: 500ms
      during:
        - apply:
            object: proxy
            with: {spec: {hostnames: [www.example.com], rules: [{backends: [{endpoint: "https://example.org"}]}]}}
        - name: a DNSZone that is being set up is Pending
          eventually: {object: gateway, condition: &pending {type: DNSRecordsProgrammed, status: "False", reason: Pending}}
        - eventually: {object: proxy, condition: *pending}
        - name: a Domain that is being set up is Pending at every moment
          always:
            object: gateway
            condition: *pending
            for: 1s
            during:
              - status: &zone-ready
                  object: zone
                  with:
                    nameservers: [ns1.example.org]
                    conditions: [{type: Accepted, status: "True"}, {type: Programmed, status: "True"}]
        - status: &delegate {object: domain, with: {nameservers: [{hostname: ns1.example.org}]}}
        - &programmed
          name: all programmed is True
          eventually: {object: gateway, condition: &fine {type: DNSRecordsProgrammed, status: "True"}}
        - eventually: {object: proxy, condition: *fine}

  - name: waiting on a registrar warns once
    exactly: &once
      object: gateway
      event: *failed
      times: 1
      for: 500ms
      during:
        - status: {object: domain, with: {nameservers: [{hostname: ns1.elsewhere.example}]}}
        - &partial
          name: the Gateway says PartialFailure
          eventually:
            object: gateway
            condition: &failure {type: DNSRecordsProgrammed, status: "False", reason: PartialFailure}
        - &proxy-too
          eventually: {object: proxy, condition: *failure}
  - status: *delegate
  - *programmed

  - name: a zone held elsewhere warns once
    exactly:
      <<: *once
      during:
        - status: {object: zone, with: {conditions: [{type: Accepted, status: "False", reason: DNSZoneInUse}]}}
        - *partial
        - *proxy-too
  - status: *zone-ready
  - *programmed

  - name: a Domain to verify warns once
    exactly:
      <<: *once
      during:
        - status: &unverify {object: domain, with: {conditions: [{type: Verified, status: "False"}]}}
        - *partial
        - *proxy-too
  - status: *verify
  - *programmed

  - name: a record in conflict warns once
    exactly:
      <<: *once
      during: [{patch: {object: proxy, with: {spec: {hostnames: [taken.example.com]}}}}, *partial, *proxy-too]
  - patch: &sound-hostname {object: proxy, with: {spec: {hostnames: [www.example.com]}}}
  - *programmed

  - name: a refused record warns once
    exactly:
      <<: *once
      during: [{patch: {object: proxy, with: {spec: {hostnames: [refused.example.com]}}}}, *partial, *proxy-too]
  - patch: *sound-hostname
  - *programmed

  - name: a pending hostname does not hide a failed one
    exactly:
      <<: *once
      during:
        - patch: {object: proxy, with: {spec: {hostnames: [www.example.net, taken.example.com]}}}
        - {<<: *partial, name: one pending and one failed is PartialFailure}
        - *proxy-too
  - patch: {object: proxy, with: {spec: {hostnames: [www.example.net, www.example.com]}}}
  - eventually: {object: gateway, condition: *pending}

  - name: a pending hostname does not hide one that waits on the customer
    exactly:
      <<: *once
      during: [{status: *unverify}, *partial, *proxy-too]

  - name: no event when none is left
    never:
      object: gateway
      event: *failed
      for: 500ms
      during:
        - patch: {object: proxy, with: {spec: {hostnames: [www.unmanaged.example]}}}
        - name: with none under managed DNS the condition is absent
          eventually: {object: gateway, noCondition: DNSRecordsProgrammed}
        - eventually: {object: proxy, noCondition: DNSRecordsProgrammed}
