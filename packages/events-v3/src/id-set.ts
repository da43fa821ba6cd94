const INITIAL_SLOTS = 1024;

/** A million ids in 16 MB, where a `Set` takes several times that. It keeps 64-bit hashes, by open addressing. */
export class IdSet {
  #slots = new BigUint64Array(INITIAL_SLOTS);
  #size = 0;

  has(id: string): boolean {
    return this.#slots[this.#slotFor(hashOf(id))] !== 0n;
  }

  /** Says whether it was new. */
  add(id: string): boolean {
    const hash = hashOf(id);
    const slot = this.#slotFor(hash);
    if (this.#slots[slot] !== 0n) return false;
    this.#slots[slot] = hash;
    if (++this.#size * 2 > this.#slots.length) this.#grow();
    return true;
  }

  #slotFor(hash: bigint): number {
    const mask = this.#slots.length - 1;
    let slot = Number(hash >> 32n) & mask;
    while (this.#slots[slot] !== 0n && this.#slots[slot] !== hash) slot = (slot + 1) & mask;
    return slot;
  }

  #grow(): void {
    const old = this.#slots;
    this.#slots = new BigUint64Array(old.length * 2);
    for (const hash of old) if (hash !== 0n) this.#slots[this.#slotFor(hash)] = hash;
  }
}

/** Never zero, which marks a free slot. */
function hashOf(id: string): bigint {
  return Bun.hash.wyhash(id) | 1n;
}
