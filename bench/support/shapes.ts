// Seeded results that are not English prose. Each takes a size in characters, and comes near it.
import { prose } from './prose.ts'

export type Shape = (size: number, seed?: number) => string

export function respelled(first: number): Shape {
  return (size, seed) =>
    prose(size / 2, seed).replace(/[a-z]/gi, (letter) => String.fromCharCode(first + (letter.charCodeAt(0) & 31)))
}

export const records: Shape = (size, seed) => {
  const rows = prose(size / 2, seed)
    .split('\n')
    .map((title, id) => ({ id, title, tags: [[[[{ of: id }]]]] }))
  return JSON.stringify(rows)
}

/** Most of its values are fields of their own, which dataflow remembers one by one. */
export const apiReply: Shape = (size, seed = 1) => {
  const items = (prose(size / 3, seed).match(/.{1,60}/g) ?? []).map((title, index) => {
    const id = seed * 1000 + index
    return { id, title, url: `https://api.example.com/items/${id}`, updated: new Date(id * 1e7).toISOString() }
  })
  return JSON.stringify(items)
}

export const listing: Shape = (size, seed) =>
  prose(size * 0.8, seed).replace(/(\w+)\W+(\w+)\W+(\w+)\W+(\w+)\W+/g, '/srv/$1/$2/$3-$4.txt\n')
