/** Both as PEM. */
export interface KeyPair {
  certificate: string
  key: string
}

export interface Subject {
  /** With the groups, as Kubernetes reads a user: in the subject's CN and its Os. */
  name: string
  groups?: readonly string[]
  /** Make it a serving certificate. Each is a DNS name or an IP address, with or without a URL's brackets. */
  hosts?: readonly string[]
  isClient?: boolean
}
