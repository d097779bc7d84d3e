# Objects that a cluster takes as they are. NAME is replaced, so that each trial has its own.
# Many fields state their default, so that leaving one out is a change to the text alone.
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: NAME, labels: {app: app}, annotations: {note: text}}
  spec:
    replicas: 1
    selector: &selector
      matchLabels: {app: app}
      matchExpressions: [{key: tier, operator: In, values: [web]}]
    strategy: {type: RollingUpdate}
    template:
      metadata: &labelled {labels: {app: app, tier: web}}
      spec: &pod
        serviceAccountName: app
        terminationGracePeriodSeconds: 30
        dnsPolicy: ClusterFirst
        hostNetwork: false
        automountServiceAccountToken: true
        enableServiceLinks: true
        securityContext: {runAsUser: 1000}
        nodeSelector: {pool: none}
        containers:
        - name: main
          image: localhost/unused:1
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: File
          args: [serve]
          env:
          - {name: LEVEL, value: info}
          - {name: POD, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}
          ports: [{name: web, containerPort: 80, protocol: TCP}]
          resources: {limits: {cpu: 500m, memory: 1Gi}}
          securityContext: {readOnlyRootFilesystem: false, capabilities: {drop: [ALL]}}
          livenessProbe: {httpGet: {path: /, port: web, scheme: HTTP}, periodSeconds: 10}
          volumeMounts:
          - {name: scratch, mountPath: /scratch, readOnly: false}
          - {name: settings, mountPath: /settings}
        volumes:
        - {name: scratch, emptyDir: {sizeLimit: 1Gi}}
        - {name: settings, configMap: {name: app, defaultMode: 420, optional: false}}
- apiVersion: apps/v1
  kind: DaemonSet
  metadata: {name: NAME}
  spec: {selector: *selector, template: {metadata: *labelled, spec: *pod}}
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: NAME}
  spec:
    replicas: 0
    serviceName: app
    podManagementPolicy: OrderedReady
    revisionHistoryLimit: 10
    minReadySeconds: 0
    selector: *selector
    template:
      metadata: *labelled
      spec:
        containers:
        - {name: main, image: localhost/unused:1, volumeMounts: [{name: data, mountPath: /data}]}
    volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data, labels: {app: app}}
      spec: &claim
        accessModes: [ReadWriteOnce]
        storageClassName: fast
        volumeMode: Filesystem
        selector: {matchLabels: {disk: fast}}
        resources: {requests: {storage: 1Gi}}
- apiVersion: batch/v1
  kind: Job
  metadata: {name: NAME}
  spec: &job
    completions: 1
    parallelism: 1
    completionMode: NonIndexed
    backoffLimit: 6
    podFailurePolicy:
      rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}]
    template:
      metadata: *labelled
      spec: {<<: *pod, restartPolicy: Never}
- apiVersion: batch/v1
  kind: CronJob
  metadata: {name: NAME}
  spec: {schedule: 0 0 1 1 *, suspend: true, jobTemplate: {spec: *job}}
- apiVersion: v1
  kind: Service
  metadata: {name: NAME}
  spec: {type: ClusterIP, clusterIP: None, selector: {app: app}, ports: [{port: 80, targetPort: web}]}
- apiVersion: v1
  kind: Service
  metadata: {name: NAME}
  spec: {type: LoadBalancer, loadBalancerClass: example.com/a, ports: [{port: 80, protocol: TCP}]}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: NAME}
  spec: *claim
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: NAME}
  immutable: true
  data: {level: info}
  binaryData: {seed: YQ==}
- apiVersion: v1
  kind: Secret
  metadata: {name: NAME}
  type: Opaque
  immutable: true
  data: {token: YQ==}
  stringData: {token: a, level: info}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata: {name: NAME}
  rules: [{apiGroups: [apps], resources: [deployments], verbs: [get]}]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: {name: NAME}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
  subjects: [{kind: ServiceAccount, name: app}]
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: NAME}
  spec: {maxUnavailable: 1, selector: *selector}
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata: {name: NAME}
  spec:
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: app}
    maxReplicas: 3
    metrics: [{type: Resource, resource: {name: cpu, target: {type: AverageValue, averageValue: 500m}}}]
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: {name: NAME}
  spec:
    rules:
    - http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: app, port: {number: 80}}}}]}
- apiVersion: networking.k8s.io/v1
  kind: IngressClass
  metadata: {name: NAME}
  spec: {controller: example.com/a}
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata: {name: NAME}
  provisioner: example.com/a
  parameters: {level: info}
  reclaimPolicy: Delete
  volumeBindingMode: Immediate
  allowVolumeExpansion: false
- apiVersion: storage.k8s.io/v1
  kind: CSIDriver
  metadata: {name: NAME}
  spec: {attachRequired: true, podInfoOnMount: false, volumeLifecycleModes: [Persistent]}
- apiVersion: scheduling.k8s.io/v1
  kind: PriorityClass
  metadata: {name: NAME}
  value: 1
  preemptionPolicy: PreemptLowerPriority
  description: text
- apiVersion: node.k8s.io/v1
  kind: RuntimeClass
  metadata: {name: NAME}
  handler: app
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: widgets.NAME.example.com}
  spec:
    group: NAME.example.com
    scope: Namespaced
    names: {kind: Widget, plural: widgets}
    versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [size, shape]
              properties:
                size: {type: integer, minimum: 1, maximum: 9}
                shape: {type: string, enum: [round, web], default: round}
                level: {type: string, pattern: "^(?i)(info|\\w+m)$", maxLength: 4}
                port: {x-kubernetes-int-or-string: true}
                note: {type: string, nullable: true}
                more: {type: object, x-kubernetes-preserve-unknown-fields: true}
                tags: {type: object, additionalProperties: {type: string}}
                parts:
                  type: array
                  minItems: 1
                  items: {type: object, required: [name], properties: {name: {type: string}, weight: {type: number}}}
- apiVersion: shipped.example.com/v1
  kind: Widget
  metadata: {name: NAME, labels: {app: app}}
  spec:
    size: 1
    shape: round
    level: Info
    port: 80
    note: text
    more: {any: [1]}
    tags: {app: app}
    parts: [{name: lid, weight: 0.5}]
