import type { SideJob, SideJobContext } from '../side-job.js'

export class Classifiers implements SideJob {
  constructor(readonly context: SideJobContext) {}

  async stop(): Promise<void> {}
}
