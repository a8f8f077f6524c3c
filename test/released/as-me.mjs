// Preloaded into the CLI: memory and masks belong to a user, and those of the fixture to "me".
import { syncBuiltinESMExports } from 'node:module'
import os from 'node:os'

const account = os.userInfo()
os.userInfo = () => ({ ...account, username: 'me' })
syncBuiltinESMExports()
