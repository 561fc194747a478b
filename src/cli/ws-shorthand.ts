export const WS_COMMANDS = ['create', 'use', 'list', 'tree', 'current', 'kubeconfig', 'revoke', 'help']

/** `kubectl ws` takes kcp's short forms too: a path alone enters it, and nothing or `.` tells where one is. */
export function wsArguments([first = '.', ...rest]: string[]): string[] {
  if (first === '.') return ['ws', 'current', ...rest]
  if (WS_COMMANDS.includes(first) || first.startsWith('-')) return ['ws', first, ...rest]
  return ['ws', 'use', first.replace(/^:(?=root\b)/, ''), ...rest]
}
