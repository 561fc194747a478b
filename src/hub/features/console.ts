import type { Feature } from '../feature.js'

export const webConsole: Feature = {
  kinds: [],
  assemble: ({ registry, consoleTokens, catchUp }) => ({
    services: {
      async console(exchange, segments) {
        const { serveLink } = await import('../../http/console/link-service.js')
        await serveLink({ registry, tokens: consoleTokens }, exchange, segments)
      },
    },
    pages: {
      async ui(...asked) {
        const { serveConsole } = await import('../../http/console/page.js')
        await serveConsole({ store: registry.store, catchUp }, ...asked)
      },
    },
  }),
}
