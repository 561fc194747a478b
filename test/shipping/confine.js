// Loaded into each Node program that stands in for a container. It gives the program the container's ports, host names
// and service account, so that commands run as written and certificates are checked against the names in them.
import files from 'node:fs/promises'
import { syncBuiltinESMExports } from 'node:module'
import { Server, Socket } from 'node:net'
import process from 'node:process'

const { root, ports, hosts } = JSON.parse(process.env.PLAIN_CONTAINER)
const [{ listen }, { connect }, { readFile }] = [Server.prototype, Socket.prototype, files]

Server.prototype.listen = function (options, ...rest) {
  const { host = '0.0.0.0', port } = options
  if (host !== '0.0.0.0' || !ports[port]) throw new Error(`nothing outside would reach ${host}:${port}`)
  return listen.call(this, { ...options, host: '127.0.0.1', port: ports[port] }, ...rest)
}

function routed(options) {
  const port = options.host === '127.0.0.1' ? ports[options.port] : hosts[`${options.host}:${options.port}`]
  if (port) return { ...options, host: '127.0.0.1', port }
  const error = Object.assign(new Error(`getaddrinfo ENOTFOUND ${options.host}`), { code: 'ENOTFOUND' })
  return { ...options, host: 'unknown.invalid', lookup: (_host, _options, done) => process.nextTick(done, error) }
}

Socket.prototype.connect = function (...args) {
  // net.connect passes its arguments as one array.
  const given = Array.isArray(args[0]) ? args[0] : args
  if (given[0].port) given[0] = routed(given[0])
  return connect.apply(this, args)
}

files.readFile = (path, ...rest) => readFile(String(path).startsWith('/var/run/secrets/') ? root + path : path, ...rest)
syncBuiltinESMExports()
