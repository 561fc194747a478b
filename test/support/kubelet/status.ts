/** The status that a kubelet would give a Pod. No container runs: a word in the image says what it does. */
const now = () => new Date().toISOString().replace(/\.\d+Z/, 'Z')

/** `fail` or `crash` exits with 1, `done` with 0, `missing` cannot be pulled, and any other image runs and is ready. */
function containerStatus({ name, image }, restartPolicy, old, isInit = false) {
  const common = { name, image, imageID: image, containerID: `stand-in://${name}`, ready: false, restartCount: 0 }
  const ended = (exitCode, reason) => ({ terminated: { exitCode, reason, startedAt: now(), finishedAt: now() } })
  if (old?.image === image) return old
  if (/missing/.test(image)) return { ...common, state: { waiting: { reason: 'ImagePullBackOff' } } }
  const fails = /fail|crash/.test(image)
  if (fails && restartPolicy === 'Never') return { ...common, state: ended(1, 'Error') }
  if (fails) {
    const state = { waiting: { reason: 'CrashLoopBackOff' } }
    return { ...common, restartCount: 1, state, lastState: ended(1, 'Error') }
  }
  if (isInit || (/done/.test(image) && restartPolicy !== 'Always')) return { ...common, state: ended(0, 'Completed') }
  return { ...common, ready: true, started: true, state: { running: { startedAt: now() } } }
}

function phaseOf(containers) {
  if (containers.some(({ state }) => state.waiting?.reason === 'ImagePullBackOff')) return 'Pending'
  if (!containers.every(({ state }) => state.terminated)) return 'Running'
  return containers.some(({ state }) => state.terminated.exitCode) ? 'Failed' : 'Succeeded'
}

/** Gives an equal status the second time. */
export function statusOf({ spec, status }) {
  const statuses = (containers, known, policy, isInit = false) =>
    containers?.map((it) =>
      containerStatus(
        it,
        policy,
        known?.find(({ name }) => name === it.name),
        isInit,
      ),
    )
  const containerStatuses = statuses(spec.containers, status.containerStatuses, spec.restartPolicy)
  const isReady = containerStatuses.every(({ ready }) => ready)
  const wanted = { PodScheduled: true, Initialized: true, ContainersReady: isReady, Ready: isReady }
  const conditions = Object.entries(wanted).map(([type, holds]) => {
    const value = holds ? 'True' : 'False'
    const old = status.conditions?.find((it) => it.type === type && it.status === value)
    return old ?? { type, status: value, lastTransitionTime: now() }
  })
  return {
    ...status,
    phase: phaseOf(containerStatuses),
    conditions,
    startTime: status.startTime ?? now(),
    containerStatuses,
    initContainerStatuses: statuses(spec.initContainers, status.initContainerStatuses, spec.restartPolicy, true),
    ephemeralContainerStatuses: statuses(spec.ephemeralContainers, status.ephemeralContainerStatuses, 'Never'),
  }
}
