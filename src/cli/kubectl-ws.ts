#!/usr/bin/env node
import { wsArguments } from './ws-shorthand.js'

process.argv.push(...wsArguments(process.argv.splice(2)))
await import('./main.js')
