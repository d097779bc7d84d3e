# Makes the API server refuse the record for one hostname.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: relproof-refuse-record}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [dns.networking.miloapis.com], apiVersions: ["*"], operations: [CREATE], resources: [dnsrecordsets]}
  validations:
    - expression: object.metadata.annotations['dns.datumapis.com/hostname'] != 'refused.example.com'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: relproof-refuse-record}
spec: {policyName: relproof-refuse-record, validationActions: [Deny]}
