/** Dropping a cleared value can only add a question, so the oldest make way. */
export const RECENT_VALUES = 1 << 15

/** The latest prints of whole values. A `Set` would box each one, and a result can hold thousands. */
export class RecentValues {
  /** Two open-addressed tables of half the values each, in which 0 is a free slot. */
  #older = new Float64Array(1)
  #newer = new Float64Array(16)
  #size = 0

  has(print: number): boolean {
    return this.#newer[slotIn(this.#newer, print)] !== 0 || this.#older[slotIn(this.#older, print)] !== 0
  }

  /** Whether it was new. */
  add(print: number): boolean {
    if (this.has(print)) return false
    if (2 * this.#size === this.#newer.length) this.#makeRoom()
    this.#newer[slotIn(this.#newer, print)] = print
    this.#size++
    return true
  }

  /** The older half first. */
  contents(): Float64Array {
    const both = new Float64Array(this.#older.length + this.#newer.length)
    both.set(this.#older)
    both.set(this.#newer, this.#older.length)
    return both.filter((print) => print !== 0)
  }

  #makeRoom(): void {
    const full = this.#newer
    this.#newer = new Float64Array(Math.min(2 * full.length, RECENT_VALUES))
    if (full.length < RECENT_VALUES) for (const print of full) this.#newer[slotIn(this.#newer, print)] = print
    else [this.#older, this.#size] = [full, 0]
  }
}

function slotIn(table: Float64Array, print: number): number {
  const mask = table.length - 1
  let slot = print & mask
  while (table[slot] !== 0 && table[slot] !== print) slot = (slot + 1) & mask
  return slot
}
