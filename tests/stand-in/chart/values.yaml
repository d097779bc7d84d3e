image:
  repository: example.com/stand-in
  tag: ""
defect: ""
# How long it waits for its leader lease.
leaseSeconds: 0
role: cluster-admin
