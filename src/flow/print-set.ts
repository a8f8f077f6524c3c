const EXACT_PRINTS = 1 << 15
const FILTER_BITS = 20
const FILTER_CELLS = 1 << FILTER_BITS
/** With this share of its bits set, a filter claims about one in twenty words that it never saw. */
const CROWDED = 0.45
const SAMPLE = 256
const BATCH = 512
/** Takes what was read only to have it at hand, or the compiler would leave the reading out. */
const sink = new Int32Array(1)

/**
 * A set of prints that never forgets and never outgrows 4 MiB: exact while it is small, then a Bloom filter.
 * Flooding it can only make it match more.
 */
export class PrintSet {
  /** An open-addressed table in which 0 is a free slot, or the filter. */
  #cells = new Int32Array(256)
  #size = 0

  get isFilter(): boolean {
    return this.#cells.length === FILTER_CELLS
  }

  get isCrowded(): boolean {
    if (!this.isFilter) return false
    let set = 0
    for (const cell of this.#cells.subarray(0, SAMPLE)) for (let rest = cell; rest !== 0; rest &= rest - 1) set++
    return set > CROWDED * SAMPLE * 32
  }

  has(print: number): boolean {
    print ||= 1
    if (!this.isFilter) return this.#cells[this.#slot(print)] !== 0
    const bits = bitsOf(print)
    return (this.#cells[cellOf(print)]! & bits) === bits
  }

  add(prints: Int32Array): void {
    let index = 0
    for (; index < prints.length && !this.isFilter; index++) {
      const print = prints[index]! || 1
      const slot = this.#slot(print)
      if (this.#cells[slot] !== 0) continue
      this.#cells[slot] = print
      if (++this.#size * 2 > this.#cells.length) this.#grow(this.#size > EXACT_PRINTS)
    }
    const cells = this.#cells
    // The processor can wait for many cells at once only while it writes none, so each batch is read first.
    while (index < prints.length) {
      const end = Math.min(prints.length, index + BATCH)
      let read = 0
      for (let ahead = index; ahead < end; ahead++) read |= cells[cellOf(prints[ahead]!)]!
      sink[0] = read
      for (; index < end; index++) {
        const print = prints[index]! || 1
        cells[cellOf(print)]! |= bitsOf(print)
      }
    }
  }

  /** Takes in the `contents` of a set that was a filter. */
  addFilter(filter: Int32Array): void {
    if (!this.isFilter) this.#grow(true)
    const cells = this.#cells
    for (let index = 0; index < FILTER_CELLS; index++) cells[index]! |= filter[index]!
  }

  /** The prints, or the filter's cells. */
  contents(): Int32Array {
    return this.isFilter ? this.#cells : this.#cells.filter((print) => print !== 0)
  }

  #slot(print: number): number {
    const cells = this.#cells
    const mask = cells.length - 1
    let slot = cellOf(print) & mask
    while (cells[slot] !== 0 && cells[slot] !== print) slot = (slot + 1) & mask
    return slot
  }

  #grow(toFilter: boolean): void {
    const prints = this.contents()
    this.#cells = new Int32Array(toFilter ? FILTER_CELLS : this.#cells.length * 4)
    this.#size = 0
    this.add(prints)
  }
}

function cellOf(print: number): number {
  return Math.imul(print, 0x85ebca6b) >>> (32 - FILTER_BITS)
}

/** All four bits lie in one cell, so that a print costs one memory access. */
function bitsOf(print: number): number {
  return (1 << print) | (1 << (print >>> 5)) | (1 << (print >>> 10)) | (1 << (print >>> 15))
}
