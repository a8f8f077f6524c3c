// The parts of the manual that install Toolward, or a real server.
import { test } from 'vitest'
import { walk } from '../manual/walks/index.ts'
import { REGISTRY } from '../manual/walks/registry.ts'
import { connectedUser } from './support.ts'

test.for(Object.keys(REGISTRY))('%s works as written', { timeout: 900_000 }, (name, context) =>
  walk(name, context, connectedUser()),
)
