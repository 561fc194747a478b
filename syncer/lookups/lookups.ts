import type { SideJob, SideJobContext } from '../side-job.js'

export class Lookups implements SideJob {
  constructor(readonly context: SideJobContext) {}

  async stop(): Promise<void> {}
}
