import { runTogether } from '../support/tap.js'
import { ofPrograms } from './files.js'

await runTogether(ofPrograms)
