apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: endpointrecordsets.endpoint.dns.appthrust.io
spec:
  group: endpoint.dns.appthrust.io
  scope: Namespaced
  names: {kind: EndpointRecordSet, plural: endpointrecordsets}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: httpproxies.networking.datumapis.com
spec:
  group: networking.datumapis.com
  scope: Namespaced
  names: {kind: HTTPProxy, plural: httpproxies}
  versions:
    - name: v1alpha
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: domains.networking.datumapis.com
spec:
  group: networking.datumapis.com
  scope: Namespaced
  names: {kind: Domain, plural: domains}
  versions:
    - name: v1alpha
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: dnszones.dns.networking.miloapis.com
spec:
  group: dns.networking.miloapis.com
  scope: Namespaced
  names: {kind: DNSZone, plural: dnszones}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: dnsrecordsets.dns.networking.miloapis.com
spec:
  group: dns.networking.miloapis.com
  scope: Namespaced
  names: {kind: DNSRecordSet, plural: dnsrecordsets}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
