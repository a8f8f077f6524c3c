import { expect } from 'vitest'

export const containing = (text) => expect.stringContaining(text)

/** A command that could not do its job, and said this. */
export const failing = (text) => ({ status: 2, stderr: containing(text) })
