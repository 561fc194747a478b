import type * as k8s from '@kubernetes/client-node'
import type { BuiltIn, Wire } from '../../../../apis/meta.js'

/** Coercion fills in the structures that Kubernetes always has, so these types do not make them optional. */
type Whole<T, Spec> = BuiltIn<T> & { spec: Spec }
type WithTemplate<Spec> = Wire<Spec> & { template: PodTemplate }

export type Container = Wire<k8s.V1Container>
export type Volume = Wire<k8s.V1Volume>
export type PodSpec = Wire<k8s.V1PodSpec>
export type PodTemplate = Wire<k8s.V1PodTemplateSpec> & { spec: PodSpec }
export type JobSpec = WithTemplate<k8s.V1JobSpec>

export type Pod = Whole<k8s.V1Pod, PodSpec>
export type Deployment = Whole<k8s.V1Deployment, WithTemplate<k8s.V1DeploymentSpec>>
export type ReplicaSet = Whole<k8s.V1ReplicaSet, WithTemplate<k8s.V1ReplicaSetSpec>>
export type StatefulSet = Whole<k8s.V1StatefulSet, WithTemplate<k8s.V1StatefulSetSpec>>
export type DaemonSet = Whole<k8s.V1DaemonSet, WithTemplate<k8s.V1DaemonSetSpec>>
export type ControllerRevision = BuiltIn<k8s.V1ControllerRevision>
export type Job = Whole<k8s.V1Job, JobSpec>
export type CronJob = Whole<k8s.V1CronJob, Wire<k8s.V1CronJobSpec> & { jobTemplate: { spec: JobSpec } }>

export type StatusOf<T extends { status?: unknown }> = NonNullable<T['status']>
