import { runTogether } from '../support/tap.js'
import { others } from './files.js'

await runTogether(others)
